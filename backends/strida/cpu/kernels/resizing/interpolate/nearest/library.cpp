#include <strida/cpu/kernels/resizing/interpolate/nearest/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct nearest_kernels<std::uint8_t, float>;
template struct nearest_kernels<std::uint16_t, float>;
template struct nearest_kernels<std::uint32_t, float>;
template struct nearest_kernels<std::uint64_t, double>;

}  // namespace strida::detail::STRIDA_CPU
