#pragma once

#include <strida/cpu/kernels/regions/ps_roi_pool/interface.hpp>
#include <strida/cpu/simd/simd.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/regions/ps_roi_pool/planes.inl"
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

template <class R>
roi_table roi_table_kernels<R>::tabulate(context& ctx, const ps_roi_pool_op& op,
                                         const view<const R, 3>& rois) {
  const dims<2> bins = op.options.output_size;
  const int64_t count = roi_count(rois);
  const roi_table table{
      {ctx, op.name, rois, op.input[0]},
      {ctx.memory.take<bin_range>(bins[0] * count), ctx.memory.take<bin_range>(bins[1] * count)}};
  for_each_range(ctx, count, 64, 256, [&](int64_t first, int64_t end) {
    for (int64_t slot = first; slot < end; ++slot) {
      for (int axis = 0; axis < 2; ++axis) {
        const R low = roi_field(rois, table.roi[slot], 2 - axis);
        const R high = roi_field(rois, table.roi[slot], 4 - axis);
        for (int64_t bin = 0; bin < bins[axis]; ++bin)
          table.bins[axis][bin * count + slot] = op.bin_between(low, high, axis, bin);
      }
    }
  });
  return table;
}

/// For a channels-last gradient, where a plane would take a little of every cache line. A task owns
/// a band of rows with all their channels.
template <class T, class R>
void scatter_to_pixels(context& ctx, const roi_table& table, const view<const T, 4>& upstream,
                       const sink<R, 4>& d_input) {
  const dims<4> shape = d_input.shape;
  const int64_t channels = shape[1];
  const int64_t bins = upstream.extent(2) * upstream.extent(3);
  const tiling<4> tasks(
      shape, {1, channels, l2_tile_bytes / int64_t{sizeof(R)} / (shape[3] * channels), shape[3]});
  const team crew(ctx, tasks.count(), product(shape) + 16 * upstream.size());
  const auto scratch = crew.scratch<R>(product(tasks.tile()));
  crew.run([&](int worker, int64_t task) {
    const auto [origin, size] = tasks[task];
    const auto band = interleaved_view(scratch[worker], size, channels);
    std::fill_n(band.data(), band.size(), R{});
    for (int64_t i = 0; i < upstream.extent(2); ++i) {
      for (int64_t slot = table.begin[origin[0]]; slot < table.begin[origin[0] + 1]; ++slot) {
        const bin_range rows = table.row_bins(i)[slot];
        for (int64_t y = std::max<int64_t>(rows.begin - origin[2], 0);
             y < std::min(rows.end - origin[2], size[2]); ++y) {
          for (int64_t j = 0; j < upstream.extent(3); ++j) {
            const bin_range cols = table.col_bins(j)[slot];
            const R share = 1 / bin_area<R>(rows, cols);
            const T* const g = &upstream(table.roi[slot], 0, i, j);
            for (int64_t x = cols.begin; x < cols.end; ++x) {
              R* const sums = &band(0, i * upstream.extent(3) + j, y, x);
              for (int64_t o = 0; o < upstream.extent(1); ++o)
                sums[o * bins] += share * convert<R>(g[o * upstream.stride(1)]);
            }
          }
        }
      }
    }
    d_input.write(origin, band);
  });
}

template <class T>
void ps_roi_pool_kernels<T>::forward(context& ctx, const roi_table& table,
                                     const view<const T, 4>& input, const sink<R, 4>& out) {
  kernel_for(ctx, baseline::pool_rois<T, R>, avx2::pool_rois<T, R>)(ctx, table, input, out);
}

template <class T>
void ps_roi_pool_kernels<T>::backward(context& ctx, const roi_table& table,
                                      const view<const T, 4>& upstream, const sink<R, 4>& d_input) {
  if (channels_last(d_input.shape, d_input.strides))
    return scatter_to_pixels(ctx, table, upstream, d_input);
  kernel_for(ctx, baseline::scatter_rois<T, R>, avx2::scatter_rois<T, R>)(ctx, table, upstream,
                                                                          d_input);
}

}  // namespace strida::detail::STRIDA_CPU
