#include <strida/cpu/kernels/sparse/sites/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct sparse_kernels<float>;
template struct sparse_kernels<half>;
template struct sparse_kernels<bfloat16>;
template struct sparse_kernels<double>;
template struct sparse_gradient_kernels<float, float>;
template struct sparse_gradient_kernels<half, half>;
template struct sparse_gradient_kernels<bfloat16, bfloat16>;
template struct sparse_gradient_kernels<double, double>;
template struct sparse_gradient_kernels<half, float>;
template struct sparse_gradient_kernels<bfloat16, float>;

}  // namespace strida::detail::STRIDA_CPU
