#include <strida/cpu/kernels/regions/roi_align_max/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct roi_align_max_kernels<float>;
template struct roi_align_max_kernels<double>;

}  // namespace strida::detail::STRIDA_CPU
