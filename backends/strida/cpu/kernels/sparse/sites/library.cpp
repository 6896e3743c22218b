#include <strida/cpu/kernels/sparse/sites/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct sparse_kernels<float>;
template struct sparse_kernels<half>;
template struct sparse_kernels<bfloat16>;
template struct sparse_kernels<double>;

}  // namespace strida::detail::STRIDA_CPU
