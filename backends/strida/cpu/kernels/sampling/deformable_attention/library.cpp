#include <strida/cpu/kernels/sampling/deformable_attention/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct attention_kernels<float>;
template struct attention_kernels<double>;

}  // namespace strida::detail::STRIDA_CPU
