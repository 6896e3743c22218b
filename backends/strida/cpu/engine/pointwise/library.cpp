#include <strida/cpu/engine/pointwise/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct copy_kernels<std::uint8_t>;
template struct copy_kernels<std::uint16_t>;
template struct copy_kernels<std::uint32_t>;
template struct copy_kernels<std::uint64_t>;

}  // namespace strida::detail::STRIDA_CPU
