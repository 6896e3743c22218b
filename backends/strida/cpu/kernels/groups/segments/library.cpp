#include <strida/cpu/kernels/groups/segments/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct segment_gradient_kernels<float>;
template struct segment_gradient_kernels<double>;

}  // namespace strida::detail::STRIDA_CPU
