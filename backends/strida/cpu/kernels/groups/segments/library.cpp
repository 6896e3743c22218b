#include <strida/cpu/kernels/groups/segments/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct segment_kernels<float>;
template struct segment_kernels<half>;
template struct segment_kernels<bfloat16>;
template struct segment_kernels<double>;
template struct segment_kernels<int64_t>;
template struct segment_gradient_kernels<float>;
template struct segment_gradient_kernels<double>;

}  // namespace strida::detail::STRIDA_CPU
