#include <strida/cpu/kernels/resizing/interpolate/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct shrink_kernels<float>;
template struct shrink_kernels<half>;
template struct shrink_kernels<bfloat16>;
template struct shrink_kernels<double>;
template struct shrink_kernels<std::uint8_t>;
template struct shrink_kernels<std::uint16_t>;
template struct interpolate_kernels<float>;
template struct interpolate_kernels<double>;

}  // namespace strida::detail::STRIDA_CPU
