#include <strida/cpu/kernels/boxes/soft_nms/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct soft_nms_kernels<float>;
template struct soft_nms_kernels<double>;

}  // namespace strida::detail::STRIDA_CPU
