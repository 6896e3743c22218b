#include <strida/cpu/kernels/scans/selections/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct selection_kernels<>;

}  // namespace strida::detail::STRIDA_CPU
