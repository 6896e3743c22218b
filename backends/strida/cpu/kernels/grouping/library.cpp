#include <strida/cpu/kernels/grouping/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct grouping_kernels<float, 3>;
template struct grouping_kernels<float, 4>;
template struct grouping_kernels<double, 3>;
template struct grouping_kernels<double, 4>;

}  // namespace strida::detail::STRIDA_CPU
