#include <strida/cpu/kernels/regions/ps_roi_pool/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct roi_table_kernels<float>;
template struct roi_table_kernels<double>;
template struct ps_roi_pool_kernels<float>;
template struct ps_roi_pool_kernels<half>;
template struct ps_roi_pool_kernels<bfloat16>;
template struct ps_roi_pool_kernels<double>;

}  // namespace strida::detail::STRIDA_CPU
