#include <strida/cpu/kernels/regions/roi_pool/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct roi_pool_kernels<float>;
template struct roi_pool_kernels<double>;

}  // namespace strida::detail::STRIDA_CPU
