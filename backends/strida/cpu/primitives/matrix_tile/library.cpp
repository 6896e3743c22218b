#include <strida/cpu/primitives/matrix_tile/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct matrix_kernels<float>;
template struct matrix_kernels<double>;

}  // namespace strida::detail::STRIDA_CPU
