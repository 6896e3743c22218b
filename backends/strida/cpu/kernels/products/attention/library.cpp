#include <strida/cpu/kernels/products/attention/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct dense_attention_kernels<float>;
template struct dense_attention_kernels<double>;

}  // namespace strida::detail::STRIDA_CPU
