#pragma once

// Visits an image's rois from its top to its bottom, so that only the rows near the current ones
// need be held, and those stay in the cache. Nothing here depends on the number of threads.

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <strida/cpu/primitives/rois_by_image.hpp>
#include <strida/ops/regions/roi_align.hpp>
#include <utility>

namespace strida::detail::STRIDA_CPU {

/// The rows [top, bottom).
struct row_range {
  int64_t top;
  int64_t bottom;
};

/// Rows that hold all of a roi's taps.
template <class Real>
row_range rows_reached(const roi_frame<Real>& f, const dims<2>& bins, int64_t height) {
  const double half[2] = {0.5 * f.bin[0] * static_cast<double>(bins[0]),
                          0.5 * f.bin[1] * static_cast<double>(bins[1])};
  const double middle =
      (f.start[0] + half[0]) * f.cosine - (f.start[1] + half[1]) * f.sine + f.pivot[0];
  const double extent = std::abs(half[0] * f.cosine) + std::abs(half[1] * f.sine);
  // The taps' coordinates are rounded at each of several steps.
  const double magnitude =
      std::abs(f.start[0]) + std::abs(f.start[1] * f.sine) + std::abs(f.pivot[0]) + 2 * extent;
  const double reach = extent + 16 * std::numeric_limits<Real>::epsilon() * magnitude;
  if (!is_finite(middle) || !is_finite(reach)) return {0, height};
  const auto row_of = [&](double y) {
    const double inside = std::clamp(y, 0.0, static_cast<double>(height - 1));
    // Clamped again as an integer, so that memory stays safe under -ffast-math.
    return std::clamp<int64_t>(static_cast<int64_t>(inside), 0, height - 1);
  };
  return {row_of(middle - reach), std::min(row_of(middle + reach) + 2, height)};
}

class roi_sweep {
 public:
  /// Sorts each image's part of `order`. `shape` is (N, channels, groups, H, W).
  template <class Real>
  roi_sweep(context& ctx, rois_by_image& order, const roi_frame<Real>* frames, const dims<2>& bins,
            const dims<5>& shape)
      : order_(order), reached_(ctx.memory.take<row_range>(order.count)) {
    const int64_t height = shape[3];
    // Rois in their given order are read and written in longer runs. That matters more if the image
    // fits in the cache, or if a task has only one bin of each roi.
    constexpr int64_t cache_elements = (1 << 20) / sizeof(Real);
    const bool one_step = shape[2] > 1 || shape[1] * height * shape[4] <= cache_elements;
    int64_t tallest = 0;
    for (int64_t k = 0; k < order.count; ++k) {
      reached_[k] = one_step ? row_range{0, height} : rows_reached(frames[k], bins, height);
      tallest = std::max(tallest, reached_[k].bottom - reached_[k].top);
    }
    for (int64_t n = 0; !one_step && n < shape[0]; ++n) {
      std::sort(order.roi + order.begin[n], order.roi + order.begin[n + 1],
                [&](int64_t a, int64_t b) {
                  return std::pair(reached_[a].top, a) < std::pair(reached_[b].top, b);
                });
    }
    // Each step moves enough rows to repay starting on every plane.
    window_ = tallest + std::max<int64_t>(8, 2048 / shape[4]);
    ring_mask_ = static_cast<int64_t>(std::bit_ceil(static_cast<std::uint64_t>(window_))) - 1;
    ring_rows_ = std::min(ring_mask_ + 1, height);
  }

  /// Row y of an image is held in row `y & ring_mask()` of a ring of `ring_rows()`.
  int64_t ring_rows() const { return ring_rows_; }
  int64_t ring_mask() const { return ring_mask_; }

  /// Calls visit(first slot, end slot, rows) for groups of rois whose rows fit in the ring. Their
  /// top rows never decrease.
  template <class Visit>
  void for_each_step(int64_t image, const Visit& visit) const {
    const int64_t last = order_.begin[image + 1];
    for (int64_t first = order_.begin[image], end = first; first < last; first = end) {
      row_range rows = reached_[order_.roi[end++]];
      for (; end < last && reached_[order_.roi[end]].bottom <= rows.top + window_; ++end)
        rows.bottom = std::max(rows.bottom, reached_[order_.roi[end]].bottom);
      visit(first, end, rows);
    }
  }

  /// Calls visit(first row, count) for the pieces of `rows` that do not wrap around the ring.
  template <class Visit>
  void for_each_piece(row_range rows, const Visit& visit) const {
    while (rows.top < rows.bottom) {
      const int64_t end = std::min((rows.top | ring_mask_) + 1, rows.bottom);
      visit(rows.top, end - rows.top);
      rows.top = end;
    }
  }

 private:
  const rois_by_image& order_;
  row_range* reached_;  // by roi
  int64_t window_;
  int64_t ring_mask_;
  int64_t ring_rows_;
};

}  // namespace strida::detail::STRIDA_CPU
