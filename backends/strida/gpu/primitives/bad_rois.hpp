#pragma once

#include <strida/gpu/engine/context.hpp>
#include <strida/ops/regions/rois.hpp>

namespace strida::detail::gpu {

/// Keeps a bad image index for the executor's next `synchronize`.
template <class Gpu>
class roi_reporter {
 public:
  roi_reporter(const context<Gpu>& ctx, const char* operation, int64_t images)
      : report_(ctx.reporter(raise)), operation_(operation), images_(images) {}

  /// Returns the roi's image, or -1.
  template <class Rois>
  STRIDA_KERNEL int64_t check(const Rois& rois, int64_t roi) const {
    const int64_t image = roi_image(rois, roi, images_);
    if (image < 0)
      report_(bit_cast<int64_t>(operation_), roi,
              bit_cast<int64_t, double>(roi_field(rois, roi, 0)), images_);
    return image;
  }

 private:
  static void raise(const int64_t* details) {
    fail_image_index(bit_cast<const char*>(details[0]), details[1], bit_cast<double>(details[2]),
                     details[3]);
  }

  fault_reporter<Gpu> report_;
  const char* operation_;  // the host's, which the device only stores
  int64_t images_;
};

template <class Gpu, class Rois>
struct check_rois_body {
  roi_reporter<Gpu> reporter;
  Rois rois;

  STRIDA_KERNEL void operator()(int64_t roi) const { reporter.check(rois, roi); }
};

/// Returns `rois`, after a launch that reports any bad image index.
template <class Gpu, class Rois>
Rois checked_rois(context<Gpu>& ctx, const char* operation, const Rois& rois, int64_t images) {
  ctx.for_each_index(rois.extent(0), check_rois_body<Gpu, Rois>{{ctx, operation, images}, rois});
  return rois;
}

}  // namespace strida::detail::gpu
