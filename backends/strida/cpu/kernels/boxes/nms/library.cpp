#include <strida/cpu/kernels/boxes/nms/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct nms_kernels<float, upright_boxes>;
template struct nms_kernels<float, rotated_boxes>;
template struct nms_kernels<float, box_centres>;
template struct nms_kernels<double, upright_boxes>;
template struct nms_kernels<double, rotated_boxes>;
template struct nms_kernels<double, box_centres>;

}  // namespace strida::detail::STRIDA_CPU
