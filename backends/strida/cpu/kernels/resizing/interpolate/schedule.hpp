#pragma once

// Applies one banded matrix to the rows of every plane, and another to its columns. A resize and
// its backward pass are both of this form.

#include <new>
#include <strida/cpu/engine/restate.hpp>
#include <strida/cpu/kernels/resizing/interpolate/bands.hpp>
#include <strida/cpu/kernels/resizing/interpolate/interface.hpp>
#include <strida/cpu/kernels/resizing/interpolate/long_lines.hpp>
#include <strida/cpu/kernels/resizing/interpolate/tiles.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/resizing/interpolate/few_channels.inl"
#include <strida/cpu/simd/each_set.inl>
#define STRIDA_CPU_KERNELS "strida/cpu/kernels/resizing/interpolate/kernels.inl"
#define STRIDA_CPU_WITH_AVX512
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

/// Whether to read each output's pixels where they lie. That pays where few columns are shared, or
/// the granules are full.
inline bool shrinks_few_channels(const resize_op<float>& op, const source<float, 4>& in,
                                 const sink<float, 4>& out) {
  if (in.memory == nullptr || op.cols.antialias || op.rows.outputs < 8 ||
      op.rows.outputs > op.rows.inputs)
    return false;
  const int64_t channels = in.shape[1], before = op.cols.inputs, after = op.cols.outputs;
  const bool is_linear = op.cols.mode == resize_mode::bilinear;
  // Narrower planes are likely to be in the cache, where the two passes are quicker.
  if (in.strides[3] == 1)
    return is_linear && out.strides[3] == 1 && before > 1024 && 3 * after <= before;
  if (channels < 2 || channels > 4 || in.strides[1] != 1 || in.strides[3] != channels) return false;
  if (is_linear) return after < before;
  return op.cols.mode == resize_mode::bicubic && 8 * after < channels * before;
}

template <int Taps>
auto pixel_shrinker_for(const context& ctx) {
  return kernel_for(ctx, baseline::pixel_shrinker<float, Taps>::run,
                    avx2::pixel_shrinker<float, Taps>::run);
}

template <class T>
row_shrinker<blend_t<T>> shrink_kernels<T>::shrinker(const context& ctx) {
  using R = blend_t<T>;
  return kernel_for(ctx, baseline::shrink_rows<T, R>, avx2::shrink_rows<T, R>,
                    avx512::shrink_rows<T, R>);
}

template <class R>
void interpolate_kernels<R>::resize(context& ctx, resize_op<R> op, bool backward, source<R, 4> in,
                                    row_shrinker<R> shrink, sink<R, 4> out) {
  if (op.rows.copies() && op.cols.copies()) return copy_tiles(ctx, in, out);
  const workspace::scope scope(ctx.memory);
  const auto swap_axes = [&](int a, int b) {
    in = with_axes_swapped(ctx, in, a, b);
    out = with_axes_swapped(ctx, out, a, b);
  };
  // The kernels take long rows rather than long columns, and fill their vectors with channels.
  // Planes are independent, so small images can stand in for channels, and channels can change
  // their order.
  if (std::max(in.shape[3], out.shape[3]) < 4 && std::max(in.shape[2], out.shape[2]) >= 32) {
    swap_axes(2, 3);
    std::swap(op.rows, op.cols);
  }
  if (resize_plan::narrow(in.shape, out.shape) && in.shape[1] < 8 && in.shape[0] > 2 * in.shape[1])
    swap_axes(0, 1);
  if (in.strides[1] == -1) {
    in = with_axis_reversed(ctx, in, 1);
    out = with_axis_reversed(ctx, out, 1);
  }

  const band_writer<R> write = band_writer_for<R>(ctx);
  if (long_lines<R>::suit(op.cols, op.rows, in.shape[0] * in.shape[1])) {
    const long_lines<R> lines(ctx, write, op.rows, op.cols);
    return backward ? lines.backward(ctx, in.whole(ctx), out)
                    : lines.forward(ctx, in.whole(ctx), out);
  }
  const auto matrix_of = [&](const resize_axis<R>& axis) {
    const band_matrix<R> matrix = tabulate(ctx, write, axis);
    return backward ? transposed(ctx, matrix) : matrix;
  };
  const band_matrix<R> vertical = matrix_of(op.rows);
  const band_matrix<R> horizontal = matrix_of(op.cols);
  if constexpr (std::same_as<R, float>) {
    if (!backward && shrinks_few_channels(op, in, out)) {
      const bool is_cubic = op.cols.mode == resize_mode::bicubic;
      const auto run = is_cubic ? pixel_shrinker_for<4>(ctx) : pixel_shrinker_for<2>(ctx);
      return run(ctx, vertical, horizontal, in, out);
    }
  }
  const auto* const passes =
      kernel_for(fitted_to<R>(ctx, in.strides[1] == 1 && in.shape[1] > 4 ? in.shape[1] : 0),
                 &baseline::passes<R>, &avx2::passes<R>, &avx512::passes<R>);
  apply_bands(ctx, *passes, vertical, horizontal, in, shrink, out);
}

}  // namespace strida::detail::STRIDA_CPU
