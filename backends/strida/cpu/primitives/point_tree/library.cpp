#include <strida/cpu/primitives/point_tree/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct point_tree<float>;
template struct point_tree<double>;

}  // namespace strida::detail::STRIDA_CPU
