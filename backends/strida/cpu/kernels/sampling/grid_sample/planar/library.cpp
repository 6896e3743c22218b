#include <strida/cpu/kernels/sampling/grid_sample/planar/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct planar_kernels<float, 2>;
template struct planar_kernels<half, 2>;
template struct planar_kernels<bfloat16, 2>;
template struct planar_kernels<double, 2>;
template struct planar_kernels<float, 3>;
template struct planar_kernels<half, 3>;
template struct planar_kernels<bfloat16, 3>;
template struct planar_kernels<double, 3>;

}  // namespace strida::detail::STRIDA_CPU
