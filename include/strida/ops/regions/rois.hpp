#pragma once

// What the operators on regions of interest share.

#include <strida/core/scalar_math.hpp>
#include <strida/ops/checks.hpp>
#include <strida/ops/shape_rules.hpp>
#include <utility>

namespace strida::detail {

/// The shape rule of them all. The rois are (K, fields) or (B, fields, R). With
/// `position_sensitive`, each bin has channels of its own.
template <class Shape>
Shape pooled_rois_shape(const auto& input, const auto& rois, const auto& bins,
                        bool position_sensitive) {
  const int last = axes_of(rois) - 1;
  return {last == 2 ? rois[0] * rois[last] : rois[0],
          position_sensitive ? input[1] / (bins[0] * bins[1]) : input[1], bins[0], bins[1]};
}

/// Field `field` of roi number `roi`, in either layout: (K, fields) or (B, fields, R).
template <class Rois>
STRIDA_HOST_DEVICE auto roi_field(const Rois& rois, int64_t roi, int field) {
  using real = compute_t<typename Rois::value_type>;
  if constexpr (Rois::rank == 2) {
    return convert<real>(rois(roi, field));
  } else {
    return convert<real>(rois(roi / rois.extent(2), field, roi % rois.extent(2)));
  }
}

/// The image that a roi names, or -1 if its index is not a whole number in [0, images).
template <class Rois>
STRIDA_HOST_DEVICE int64_t roi_image(const Rois& rois, int64_t roi, int64_t images) {
  const double index = roi_field(rois, roi, 0);
  if (!is_finite(index) || index < 0 || index >= static_cast<double>(images)) return -1;
  return formula::floor(index) == index ? static_cast<int64_t>(index) : -1;
}

template <class Rois>
STRIDA_HOST_DEVICE int64_t roi_count(const Rois& rois) {
  return product(rois.shape()) / rois.extent(1);
}

[[noreturn]] inline void fail_image_index(const char* operation, int64_t roi, double index,
                                          int64_t images) {
  fail(operation, join("roi ", roi), join("a whole image index in [0, ", images, ")"), index);
}

/// For rois in host memory.
template <class Rois>
int64_t checked_roi_image(const char* operation, const Rois& rois, int64_t roi, int64_t images) {
  const int64_t image = roi_image(rois, roi, images);
  if (image < 0) fail_image_index(operation, roi, roi_field(rois, roi, 0), images);
  return image;
}

/// The pixels [begin, end) along one axis; empty if end <= begin.
struct bin_range {
  int32_t begin;
  int32_t end;
  STRIDA_HOST_DEVICE int32_t size() const { return end > begin ? end - begin : 0; }
};

template <class Number>
STRIDA_HOST_DEVICE Number clamped(Number value, Number low, Number high) {
  return formula::lesser(formula::greater(value, low), high);
}

/// Far corners are drawn in, so that their distance stays finite.
template <class Real>
STRIDA_HOST_DEVICE Real drawn_in(Real corner) {
  return clamped(corner, Real{-0x1p60}, Real{0x1p60});
}

/// Clamps again as an integer, so that memory stays safe under -ffast-math.
template <class Real>
STRIDA_HOST_DEVICE int32_t to_edge(Real edge, Real limit) {
  return clamped(static_cast<int32_t>(clamped(edge, Real{}, limit)), 0,
                 static_cast<int32_t>(limit));
}

template <class Input>
auto pooled_input(Input&& input) {
  static_assert(rank_of<Input> == 4, "strida: the input of a roi operator must be (N, C, H, W)");
  return to_node_of_rank<4>(std::forward<Input>(input));
}

template <class Rois>
auto listed_rois(const char* operation, Rois&& rois, int fields) {
  static_assert(rank_of<Rois> == 2, "strida: the rois must be (K, 5), or (K, 6) if rotated");
  static_assert(!carries_gradient<node_t<Rois>>, "strida: the rois have no gradient");
  const auto boxes = to_node_of_rank<2>(std::forward<Rois>(rois));
  if (boxes.shape()[1] != fields)
    fail(operation, "rois", join("shape (K, ", fields, ")"), boxes.shape());
  return boxes;
}

inline void check_pooling(const char* operation, const dims<4>& input, const dims<2>& bins,
                          double scale, bool position_sensitive) {
  constexpr int64_t max_extent = int64_t{1} << 24;  // pixel numbers are exact floats up to here
  check_has_pixels(operation, input);
  check_at_least(operation, "output_size", bins, 1);
  check_shape(operation, "output_size", bins);
  if (input[2] > max_extent || input[3] > max_extent)
    fail(operation, "input", join("H and W of at most ", max_extent), input);
  if (position_sensitive && input[1] % product(bins) != 0)
    fail(operation, "input", join("a multiple of ", product(bins), " channels for ", bins, " bins"),
         input);
  if (!is_finite(scale) || scale < 0x1p-60 || scale > 0x1p60)
    fail(operation, "spatial_scale", "a positive number between 2^-60 and 2^60", scale);
}

}  // namespace strida::detail
