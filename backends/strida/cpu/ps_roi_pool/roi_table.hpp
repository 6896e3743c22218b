#pragma once

#include <strida/cpu/rois_by_image.hpp>
#include <strida/ops/regions/ps_roi_pool.hpp>

namespace strida::detail::STRIDA_CPU {

/// The rois, with all their bins' edges.
struct roi_table : rois_by_image {
  bin_range* bins[2];  ///< [axis][bin * count + slot]

  template <class Rois>
  roi_table(cpu_context& context, const ps_roi_pool_op& op, const Rois& rois)
      : rois_by_image(context, op.name, rois, op.input[0]),
        bins{context.memory.take<bin_range>(op.options.output_size[0] * count),
             context.memory.take<bin_range>(op.options.output_size[1] * count)} {
    for_each_range(context, count, 64, 256, [&](int64_t first, int64_t end) {
      for (int64_t slot = first; slot < end; ++slot) {
        for (int axis = 0; axis < 2; ++axis) {
          for (int64_t bin = 0; bin < op.options.output_size[axis]; ++bin) {
            bins[axis][bin * count + slot] = op.bin(rois, roi[slot], axis, bin);
          }
        }
      }
    });
  }

  const bin_range* row_bins(int64_t i) const { return bins[0] + i * count; }
  const bin_range* col_bins(int64_t j) const { return bins[1] + j * count; }
};

}  // namespace strida::detail::STRIDA_CPU
