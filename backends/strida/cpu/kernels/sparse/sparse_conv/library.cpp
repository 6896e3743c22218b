#include <strida/cpu/kernels/sparse/sparse_conv/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct sparse_conv_kernels<float>;
template struct sparse_conv_kernels<double>;

}  // namespace strida::detail::STRIDA_CPU
