#include <strida/cpu/kernels/sampling/grid_sample/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct grid_sample_kernels<float>;
template struct grid_sample_kernels<half>;
template struct grid_sample_kernels<bfloat16>;
template struct grid_sample_kernels<double>;

}  // namespace strida::detail::STRIDA_CPU
