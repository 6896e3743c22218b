#pragma once

#include <strida/cpu/engine/tile_io.hpp>
#include <strida/cpu/primitives/rois_by_image.hpp>
#include <strida/ops/regions/ps_roi_pool.hpp>

namespace strida::detail::STRIDA_CPU {

/// The rois, with all their bins' edges.
struct roi_table : rois_by_image {
  bin_range* bins[2];  ///< [axis][bin * count + slot]

  const bin_range* row_bins(int64_t i) const { return bins[0] + i * count; }
  const bin_range* col_bins(int64_t j) const { return bins[1] + j * count; }
};

template <class R>
struct roi_table_kernels {
  /// `rois` is (B, 5, count).
  static roi_table tabulate(context& ctx, const ps_roi_pool_op& op, const view<const R, 3>& rois);
};

template <class T>
struct ps_roi_pool_kernels {
  using R = compute_t<T>;

  static void forward(context& ctx, const roi_table& table, const view<const T, 4>& input,
                      const sink<R, 4>& out);
  static void backward(context& ctx, const roi_table& table, const view<const T, 4>& upstream,
                       const sink<R, 4>& d_input);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/regions/ps_roi_pool/schedule.hpp>
#endif
