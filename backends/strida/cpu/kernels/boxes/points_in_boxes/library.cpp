#include <strida/cpu/kernels/boxes/points_in_boxes/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct points_in_boxes_kernels<float, 2>;
template struct points_in_boxes_kernels<float, 3>;
template struct points_in_boxes_kernels<double, 2>;
template struct points_in_boxes_kernels<double, 3>;

}  // namespace strida::detail::STRIDA_CPU
