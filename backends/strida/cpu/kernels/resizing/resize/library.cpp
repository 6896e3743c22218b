#include <strida/cpu/kernels/resizing/resize/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct shrink_kernels<float>;
template struct shrink_kernels<half>;
template struct shrink_kernels<bfloat16>;
template struct shrink_kernels<double>;
template struct shrink_kernels<std::uint8_t>;
template struct shrink_kernels<std::uint16_t>;
template struct resize_kernels<float>;
template struct resize_kernels<double>;

}  // namespace strida::detail::STRIDA_CPU
