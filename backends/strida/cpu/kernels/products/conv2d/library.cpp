#include <strida/cpu/kernels/products/conv2d/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct conv_kernels<float>;
template struct conv_gradient_kernels<float>;
template struct conv_kernels<double>;
template struct conv_gradient_kernels<double>;

}  // namespace strida::detail::STRIDA_CPU
