#pragma once

#include <strida/cpu/primitives/group_by.hpp>
#include <strida/ops/regions/rois.hpp>

namespace strida::detail::STRIDA_CPU {

template <class Rois>
void check_roi_images(const char* operation, const Rois& rois, int64_t images) {
  for (int64_t roi = 0; roi < roi_count(rois); ++roi)
    checked_roi_image(operation, rois, roi, images);
}

/// The rois grouped by image, in their given order within each. Refuses a bad image index.
struct rois_by_image {
  int64_t count;
  int64_t* begin;  ///< image n has the slots [begin[n], begin[n + 1])
  int64_t* roi;    ///< by slot

  template <class Rois>
  rois_by_image(context& ctx, const char* operation, const Rois& rois, int64_t images)
      : count(roi_count(rois)),
        begin(ctx.memory.take<int64_t>(images + 1)),
        roi(ctx.memory.take<int64_t>(count)) {
    group_by(
        ctx, count, images, [&](int64_t k) { return roi_image(rois, k, images); },
        [&] { check_roi_images(operation, rois, images); }, begin, roi);
  }

  /// Calls visit(first roi, count) for each run of consecutive rois in the slots [first, end).
  template <class Visit>
  void for_each_run(int64_t first, int64_t end, const Visit& visit) const {
    for (int64_t last = first; first < end; first = last) {
      while (last < end && roi[last] - roi[first] == last - first) ++last;
      visit(roi[first], last - first);
    }
  }
};

}  // namespace strida::detail::STRIDA_CPU
