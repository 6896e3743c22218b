#include <strida/cpu/kernels/products/matmul/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct matmul_kernels<float>;
template struct matmul_kernels<double>;

}  // namespace strida::detail::STRIDA_CPU
