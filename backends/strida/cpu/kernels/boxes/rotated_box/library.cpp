#include <strida/cpu/kernels/boxes/rotated_box/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct rotated_box_kernels<rotated_box_encode_op<float>, float>;
template struct rotated_box_kernels<rotated_box_decode_op<float>, float>;
template struct rotated_box_kernels<rotated_box_encode_op<double>, double>;
template struct rotated_box_kernels<rotated_box_decode_op<double>, double>;

}  // namespace strida::detail::STRIDA_CPU
