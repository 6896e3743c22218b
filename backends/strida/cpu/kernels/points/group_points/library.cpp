#include <strida/cpu/kernels/points/group_points/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct group_points_kernels<float, 3>;
template struct group_points_kernels<float, 4>;
template struct group_points_kernels<double, 3>;
template struct group_points_kernels<double, 4>;

}  // namespace strida::detail::STRIDA_CPU
