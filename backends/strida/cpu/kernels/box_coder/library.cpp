#include <strida/cpu/kernels/box_coder/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct box_coder_kernels<rotated_box_encode_op<float>, float>;
template struct box_coder_kernels<rotated_box_decode_op<float>, float>;
template struct box_coder_kernels<rotated_box_encode_op<double>, double>;
template struct box_coder_kernels<rotated_box_decode_op<double>, double>;

}  // namespace strida::detail::STRIDA_CPU
