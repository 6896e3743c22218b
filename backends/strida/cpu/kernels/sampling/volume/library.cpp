#include <strida/cpu/kernels/sampling/volume/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct volume_kernels<float>;
template struct volume_kernels<half>;
template struct volume_kernels<bfloat16>;
template struct volume_kernels<double>;

}  // namespace strida::detail::STRIDA_CPU
