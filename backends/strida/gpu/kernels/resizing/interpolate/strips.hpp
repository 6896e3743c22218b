#pragma once

// For channels-last data, small planes, and shrinkings that skip rows. A thread takes a run of
// channels of a few results, one below the other, so it filters each row that they share once.

#include <strida/gpu/kernels/resizing/interpolate/bands.hpp>

namespace strida::detail::gpu {

inline constexpr int strip_rows = 4;

template <class Real, class Shape, class Input, class Target>
struct resize_strip_body {
  using index = typename Shape::index;
  using run = registers<Real, Shape::width>;

  resize_matrices<Real> by;
  reader<Real, Shape, 4, Input> input;
  writer<Shape, Target> out;
  index height;
  int slice_bits;  // each layer takes a part of the rows

  /// `at` is (layer, c, strip, x).
  STRIDA_KERNEL void operator()(const registers<index, 4>& at, int length) const {
    const index top = at[2] * strip_rows;
    registers<index, strip_rows> first, end, weights_at;
    STRIDA_UNROLL
    for (int r = 0; r < strip_rows; ++r) {
      const band& down = by.rows.bands[formula::lesser(top + r, height - 1)];
      first[r] = static_cast<index>(down.first);
      end[r] = first[r] + static_cast<index>(down.count);
      weights_at[r] = static_cast<index>(down.offset) - first[r];
    }
    run sums[strip_rows] = {};
    const tap_group<Real, index> first_taps(by.cols, at[3]);
    const index part = ((end[strip_rows - 1] - first[0] - 1) >> slice_bits) + 1;
    const index start = first[0] + (at[0] & ((1 << slice_bits) - 1)) * part;
    const index stop = formula::lesser(start + part, end[strip_rows - 1]);
    const index image = at[0] >> slice_bits;
    STRIDA_NO_UNROLL
    for (index row = start;; ++row) {
      STRIDA_UNROLL
      for (int r = 1; r < strip_rows; ++r)
        row = row >= end[r - 1] ? formula::greater(row, first[r]) : row;
      if (row >= stop) break;
      run line{};
      auto taps = first_taps;
      STRIDA_NO_UNROLL
      do {
        taps.filter(line, [&](index col) { return input({image, at[1], row, col}, length); });
      } while (taps.advance());
      STRIDA_UNROLL
      for (int r = 0; r < strip_rows; ++r) {
        if (row >= first[r] && row < end[r])
          add_scaled(sums[r], by.rows.weights[weights_at[r] + row], line);
      }
    }
    STRIDA_UNROLL
    for (int r = 0; r < strip_rows; ++r) {
      if (top + r < height) out({at[0], at[1], top + r, at[3]}, length, sums[r]);
    }
  }
};

template <class Gpu, class Real, class Input, class Target>
void resize_strips(context<Gpu>& ctx, const resize_matrices<Real>& by, bool fits,
                   const Input& input, const Target& target, int slice_bits = 0) {
  dims<4> strips = target.out.shape();
  strips[2] = ceil_div(strips[2], strip_rows);
  with_run_shape<4, 1>(fits, [&]<class Shape>(Shape) {
    for_each_run<Shape>(ctx, strips, target.out.strides(),
                        resize_strip_body<Real, Shape, Input, Target>{
                            by, input, target,
                            static_cast<typename Shape::index>(target.out.extent(2)), slice_bits});
  });
}

}  // namespace strida::detail::gpu
