#include <strida/cpu/kernels/boxes/box_map/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct box_map_kernels<float>;
template struct box_map_kernels<double>;

}  // namespace strida::detail::STRIDA_CPU
