#pragma once

// Applies one banded matrix to the rows of every plane, and another to its columns. A resize and
// its backward pass are both of this form.

#include <strida/cpu/engine/lookahead.hpp>
#include <strida/cpu/kernels/resize/interface.hpp>
#include <strida/cpu/kernels/resize/plan.hpp>
#include <strida/cpu/simd/simd.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/resize/kernels.inl"
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

/// A resize that changes nothing.
template <class R>
void copy_tiles(context& ctx, const source<R, 4>& in, const sink<R, 4>& out) {
  const bool interleaved = channels_last(out.shape, out.strides);
  const auto arrange = [&](const dims<4>& d) {
    return interleaved ? dims<4>{d[0], d[2], d[3], d[1]} : d;
  };
  const auto restore = [&](const dims<4>& d) {
    return interleaved ? dims<4>{d[0], d[3], d[1], d[2]} : d;
  };
  const auto tiles = tiling<4>::of_size(arrange(out.shape), 4 * l1_tile_bytes / sizeof(R));
  const team crew(ctx, tiles.count(), product(out.shape));
  const auto scratch = crew.scratch<R>(product(tiles.tile()));
  crew.run([&](int worker, int64_t task) {
    const box<4> part = tiles[task];
    const view<R, 4> tile({}, scratch[worker], restore(part.shape), restore(row_major(part.shape)));
    out.write(restore(part.origin), in.read(restore(part.origin), tile, ~0U));
  });
}

template <class T>
row_shrinker<resize_real_t<T>> shrink_kernels<T>::shrinker(const context& ctx) {
  using R = resize_real_t<T>;
  return kernel_for(ctx, baseline::shrink_rows<T, R>, avx2::shrink_rows<T, R>);
}

template <class R>
void resize_kernels<R>::resize(context& ctx, const resize_op<R>& op, bool backward,
                               const source<R, 4>& in, row_shrinker<R> shrink,
                               const sink<R, 4>& out) {
  if (op.rows.copies() && op.cols.copies()) return copy_tiles(ctx, in, out);
  const workspace::scope scope(ctx.memory);
  const auto matrix_of = [&](const resize_axis<R>& axis) {
    const band_matrix<R> matrix = tabulate<R>(ctx, axis);
    return backward ? transposed(ctx, matrix) : matrix;
  };
  const band_matrix<R> vertical = matrix_of(op.rows);
  const band_matrix<R> horizontal = matrix_of(op.cols);
  kernel_for(ctx, baseline::apply_bands<R>, avx2::apply_bands<R>)(ctx, vertical, horizontal, in,
                                                                  shrink, out);
}

}  // namespace strida::detail::STRIDA_CPU
