#include <strida/cpu/kernels/sampling/grid_sample/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct grid_sample_kernels<float, 4>;
template struct grid_sample_kernels<half, 4>;
template struct grid_sample_kernels<bfloat16, 4>;
template struct grid_sample_kernels<double, 4>;
template struct grid_sample_kernels<float, 5>;
template struct grid_sample_kernels<half, 5>;
template struct grid_sample_kernels<bfloat16, 5>;
template struct grid_sample_kernels<double, 5>;

}  // namespace strida::detail::STRIDA_CPU
