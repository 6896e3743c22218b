#include <strida/cpu/kernels/regions/roi_align/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct roi_align_kernels<float>;
template struct roi_align_kernels<double>;

}  // namespace strida::detail::STRIDA_CPU
