#include <strida/cpu/kernels/max_pool/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct max_pool_kernels<float>;
template struct max_pool_kernels<double>;

}  // namespace strida::detail::STRIDA_CPU
