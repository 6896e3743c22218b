#include <strida/cpu/engine/pointwise/body.hpp>
#include <strida/cpu/engine/pointwise/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct copy_kernels<std::uint8_t>;
template struct copy_kernels<std::uint16_t>;
template struct copy_kernels<std::uint32_t>;
template struct copy_kernels<std::uint64_t>;

template block_kernel formula_kernel<float, constant_term<float>>(const context&);
template block_kernel formula_kernel<float, sum_term<float>>(const context&);

}  // namespace strida::detail::STRIDA_CPU
