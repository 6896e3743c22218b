#pragma once

#include <algorithm>
#include <strida/cpu/threads.hpp>
#include <strida/ops/ps_roi_pool.hpp>

namespace strida::detail::STRIDA_CPU {

template <class Rois>
int64_t checked_roi_image(const ps_roi_pool_op& op, const Rois& rois, int64_t roi) {
  const int64_t image = roi_image(rois, roi, op.input[0]);
  if (image < 0) ps_roi_pool_op::fail_image_index(roi, roi_field(rois, roi, 0), op.input[0]);
  return image;
}

/// The rois grouped by image, in their given order within each, with all their bins' edges.
struct roi_table {
  int64_t count;
  int64_t* begin;      ///< image n has the slots [begin[n], begin[n + 1])
  int64_t* roi;        ///< by slot
  bin_range* bins[2];  ///< [axis][bin * count + slot]

  template <class Rois>
  roi_table(cpu_context& context, const ps_roi_pool_op& op, const Rois& rois)
      : count(rois.size() / 5),
        begin(context.memory.take<int64_t>(op.input[0] + 2)),
        roi(context.memory.take<int64_t>(count)),
        bins{context.memory.take<bin_range>(op.options.output_size[0] * count),
             context.memory.take<bin_range>(op.options.output_size[1] * count)} {
    std::fill_n(begin, op.input[0] + 2, 0);
    for (int64_t k = 0; k < count; ++k) ++begin[checked_roi_image(op, rois, k) + 2];
    for (int64_t n = 0; n < op.input[0]; ++n) begin[n + 2] += begin[n + 1];
    for (int64_t k = 0; k < count; ++k) roi[begin[roi_image(rois, k, op.input[0]) + 1]++] = k;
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
