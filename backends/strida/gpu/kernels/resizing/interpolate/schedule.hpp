#pragma once

#include <strida/gpu/kernels/resizing/interpolate/strips.hpp>
#include <strida/gpu/kernels/resizing/interpolate/tiles.hpp>
#include <strida/gpu/primitives/layers.hpp>

namespace strida::detail::gpu {

template <class Real, class Input, class Target>
bool fits_narrow_resize(const resize_op<Real>& op, const Input& input, const Target& target) {
  return fits_narrow(dims<2>{op.rows.outputs, op.rows.max_taps},
                     dims<2>{op.cols.outputs, op.cols.max_taps}, input.shape(), input, target);
}

/// A tile filters every row between its first and its last, so it needs `reads_all_rows`.
template <class Gpu, class Real, class Input, class Target>
void apply_matrices(context<Gpu>& ctx, const resize_op<Real>& op, const resize_matrices<Real>& by,
                    bool reads_all_rows, const Input& input, const Target& target) {
  const bool fits = fits_narrow_resize(op, input, target);
  if (fits && reads_all_rows && suits_tiles(target.out))
    return resize_tiles(ctx, by, input, target);
  resize_strips(ctx, by, fits, input, target);
}

template <class Gpu, class Real, class Upstream, class Target>
void apply_transposes(context<Gpu>& ctx, const resize_op<Real>& op, const Upstream& d_out,
                      const Target& target) {
  const resize_matrices<Real> by = transposed_matrices(ctx, op);
  // After a strong enlargement, a few pixels each gather from many rows.
  constexpr int64_t strong = 8;
  const int64_t rows_each = op.rows.outputs / op.rows.inputs;
  const int slice_bits =
      rows_each < strong
          ? 0
          : slice_bits_for(std::min(rows_each / 2, 4 * busy_threads / target.out.size()));
  if (slice_bits == 0) return apply_matrices(ctx, op, by, true, d_out, target);
  const layered_gradient<Real, Gpu, plain_t<decltype(target)>> gradient(ctx, slice_bits, target);
  const auto layers = make_target(gradient.layers, false);
  resize_strips(ctx, by, fits_narrow_resize(op, d_out, layers), d_out, layers, slice_bits);
  gradient.add_up(ctx);
}

}  // namespace strida::detail::gpu
