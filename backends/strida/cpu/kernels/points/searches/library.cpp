#include <strida/cpu/kernels/points/searches/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct point_kernels<float>;
template struct point_kernels<double>;

}  // namespace strida::detail::STRIDA_CPU
