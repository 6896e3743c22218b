#pragma once

#include <strida/cpu/engine/pointwise.hpp>
#include <strida/cpu/kernels/ps_roi_pool/interface.hpp>
#include <strida/cpu/simd/simd.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/ps_roi_pool/planes.inl"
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

template <class T>
void ps_roi_pool_kernels<T>::pool(context& ctx, const roi_table& table,
                                  const view<const T, 4>& input, const sink<R, 4>& out) {
  kernel_for(ctx, baseline::pool_rois<T, R>, avx2::pool_rois<T, R>)(ctx, table, input, out);
}

template <class T>
void ps_roi_pool_kernels<T>::spread(context& ctx, const roi_table& table,
                                    const view<const T, 4>& upstream, const sink<R, 4>& d_input) {
  kernel_for(ctx, baseline::spread_rois<T, R>, avx2::spread_rois<T, R>)(ctx, table, upstream,
                                                                        d_input);
}

}  // namespace strida::detail::STRIDA_CPU
