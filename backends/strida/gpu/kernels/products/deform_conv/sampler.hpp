#pragma once

// Both passes read the input with its channels last.

#include <numeric>
#include <strida/gpu/kernels/products/interleaved.hpp>
#include <strida/gpu/primitives/matrix_tile.hpp>
#include <strida/gpu/primitives/scattered_sums.hpp>
#include <strida/ops/products/deform_conv.hpp>

namespace strida::detail::gpu {

template <class Real>
struct placed_sample {
  deformed_point<Real> point;
  Real mask;
};

/// Channels are taken in equal pieces, each within one group and one offset group.
template <class T, class Mask>
struct deform_sampler {
  using real = compute_t<T>;
  deform_conv_op op;
  run_numbering<one_element, 3> positions;
  int64_t piece;
  tile_operand<T, 3> pixels;  // (pixel, piece, channel)
  device_array<one_element, 4> offset;
  reader<real, one_element, 4, Mask> mask;

  template <class Space>
  deform_sampler(const deform_conv_op& given, const T* input, int64_t piece_size,
                 const view<const real, 4, Space>& moves, const Mask& factors)
      : op(given),
        positions(op.positions(), row_major(op.positions())),
        piece(piece_size),
        pixels(dense_view<Space>(
            input, dims<3>{product(op.input) / op.input[1], op.input[1] / piece, piece})),
        offset(operand_of(moves)),
        mask(factors) {}

  /// `at` is (image, row, column).
  STRIDA_KERNEL placed_sample<real> sample(const registers<int64_t, 3>& at, int64_t offset_group,
                                           int64_t tap, const dims<2>& start) const {
    const int64_t channel = offset_group * op.taps() + tap;
    const real dy = offset.template load<real>({at[0], 2 * channel, at[1], at[2]}, 1)[0];
    const real dx = offset.template load<real>({at[0], 2 * channel + 1, at[1], at[2]}, 1)[0];
    return {op.point(start, at[1], at[2], dy, dx), mask({at[0], channel, at[1], at[2]})[0]};
  }

  /// A packet of channels at one corner.
  STRIDA_KERNEL auto corner(int64_t image, const deformed_point<real>& point, int number,
                            int64_t which, int64_t channel) const {
    const int64_t pixel = op.pixel(image, point, number);
    return widened<real>(pixels(pixel >= 0, {pixel, which, channel}));
  }
};

template <class T, class Real, int Width>
STRIDA_KERNEL packet<T, Width> narrowed(const registers<Real, Width>& run) {
  packet<T, Width> stored;
  STRIDA_UNROLL
  for (int i = 0; i < Width; ++i) stored.elements[i] = convert<T>(run[i]);
  return stored;
}

}  // namespace strida::detail::gpu
