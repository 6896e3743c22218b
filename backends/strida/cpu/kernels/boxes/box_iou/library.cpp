#include <strida/cpu/kernels/boxes/box_iou/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct box_iou_kernels<float, upright_boxes>;
template struct box_iou_kernels<float, rotated_boxes>;
template struct box_iou_kernels<float, centred_solids>;
template struct box_iou_kernels<double, upright_boxes>;
template struct box_iou_kernels<double, rotated_boxes>;
template struct box_iou_kernels<double, centred_solids>;

}  // namespace strida::detail::STRIDA_CPU
