#include <strida/cpu/kernels/pooling/max_pool2d/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct max_pool2d_kernels<float>;
template struct max_pool2d_kernels<double>;

}  // namespace strida::detail::STRIDA_CPU
