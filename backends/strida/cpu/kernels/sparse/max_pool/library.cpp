#include <strida/cpu/kernels/sparse/max_pool/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct sparse_max_pool_kernels<float, float>;
template struct sparse_max_pool_kernels<half, half>;
template struct sparse_max_pool_kernels<bfloat16, bfloat16>;
template struct sparse_max_pool_kernels<double, double>;
template struct sparse_max_pool_kernels<half, float>;
template struct sparse_max_pool_kernels<bfloat16, float>;

}  // namespace strida::detail::STRIDA_CPU
