#include <strida/cpu/kernels/sampling/grid_sample/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct grid_sample_kernels<float, 4>;
template struct grid_sample_kernels<half, 4>;
template struct grid_sample_kernels<bfloat16, 4>;
template struct grid_sample_kernels<double, 4>;
template struct grid_sample_kernels<float, 5>;
template struct grid_sample_kernels<half, 5>;
template struct grid_sample_kernels<bfloat16, 5>;
template struct grid_sample_kernels<double, 5>;

// Bytes have no gradient.
template void grid_sample_kernels<std::uint8_t, 4>::forward(context&, const op_type&,
                                                            const view<const std::uint8_t, 4>&,
                                                            const source<R, 4>&, const sink<R, 4>&);
template void grid_sample_kernels<std::uint8_t, 5>::forward(context&, const op_type&,
                                                            const view<const std::uint8_t, 5>&,
                                                            const source<R, 5>&, const sink<R, 5>&);

}  // namespace strida::detail::STRIDA_CPU
