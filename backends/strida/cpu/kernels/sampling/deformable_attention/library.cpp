#include <strida/cpu/kernels/sampling/deformable_attention/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct deformable_attention_kernels<float>;
template struct deformable_attention_kernels<double>;

}  // namespace strida::detail::STRIDA_CPU
