#include <strida/cpu/kernels/sampling/grid_sample/planar/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct planar_kernels<float, 2>;
template struct planar_kernels<half, 2>;
template struct planar_kernels<bfloat16, 2>;
template struct planar_kernels<double, 2>;
template struct planar_kernels<float, 3>;
template struct planar_kernels<half, 3>;
template struct planar_kernels<bfloat16, 3>;
template struct planar_kernels<double, 3>;

// Bytes have no gradient.
template void planar_kernels<std::uint8_t, 2>::forward(context&, planar_rule<R, 2>,
                                                       const view<const std::uint8_t, 4>&,
                                                       const source<R, 4>&, const sink<R, 4>&);
template void planar_kernels<std::uint8_t, 3>::forward(context&, planar_rule<R, 3>,
                                                       const view<const std::uint8_t, 5>&,
                                                       const source<R, 5>&, const sink<R, 5>&);

}  // namespace strida::detail::STRIDA_CPU
