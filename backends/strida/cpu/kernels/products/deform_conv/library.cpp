#include <strida/cpu/kernels/products/deform_conv/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct deform_conv_kernels<float>;
template struct deform_conv_kernels<double>;

}  // namespace strida::detail::STRIDA_CPU
