#pragma once

#include <cmath>
#include <strida/expr/operator.hpp>
#include <strida/ops/angle.hpp>
#include <strida/ops/regions/rois.hpp>
#include <utility>

namespace strida {

/// The options of `roi_align` and `roi_align_max`.
struct roi_align_options {
  dims<2> output_size;       ///< bins along the height and the width
  double spatial_scale = 1;  ///< the input's pixels for each unit of the rois
  int sampling_ratio = -1;   ///< samples along each side of a bin; 0 or less: one for each pixel
  bool aligned = false;      ///< whether pixel centres lie at half-integer coordinates
};

/// The options of `ps_roi_align`.
struct ps_roi_align_options {
  dims<2> output_size;       ///< bins along the height and the width
  double spatial_scale = 1;  ///< the input's pixels for each unit of the rois
  int sampling_ratio = -1;   ///< samples along each side of a bin; 0 or less: one for each pixel
};

/// The options of `roi_align_rotated`.
struct roi_align_rotated_options {
  dims<2> output_size;       ///< bins along the height and the width
  double spatial_scale = 1;  ///< the input's pixels for each unit of the rois
  int sampling_ratio = 0;    ///< samples along each side of a bin; 0 or less: one for each pixel
  bool aligned = true;       ///< whether pixel centres lie at half-integer coordinates
  bool clockwise = false;    ///< whether the angle turns +x toward +y
};

namespace detail {

/// The record's choices are the first three, in this order.
enum class roi_kind {
  upright,
  position_sensitive,
  rotated,
  placed,  ///< upright, as (image, x, y, width, height) in the input's own coordinates
};

/// A roi in the input's pixels. Arrays hold the rows' value, then the columns'.
template <class Real>
struct roi_frame {
  int64_t image;  ///< -1 if its index is bad
  Real start[2];  ///< from the pivot
  Real bin[2];
  int32_t samples[2];  ///< in a bin
  Real pivot[2];
  Real cosine;
  Real sine;

  /// How far a sample of a bin lies from the pivot, along one of the roi's own axes.
  template <class Index>
  STRIDA_HOST_DEVICE STRIDA_INLINE Real offset(int axis, Index number, int32_t sample,
                                               Real step) const {
    return start[axis] + static_cast<Real>(number) * bin[axis] +
           (static_cast<Real>(sample) + Real{0.5}) * step;
  }
  STRIDA_HOST_DEVICE STRIDA_INLINE Real row(Real down, Real across) const {
    return down * cosine - across * sine + pivot[0];
  }
  STRIDA_HOST_DEVICE STRIDA_INLINE Real col(Real down, Real across) const {
    return down * sine + across * cosine + pivot[1];
  }
};

/// Samples of a bin, along one of the roi's own axes.
struct sample_range {
  int32_t first;
  int32_t end;
};

/// A sample up to one pixel outside the image reads its border.
template <class Real, class Index>
struct roi_neighbours {
  bool inside;
  bool moves;  ///< whether the sample follows the coordinate, or else stays on the first pixel
  Index low;
  Index high;
  Real fraction;

  STRIDA_HOST_DEVICE STRIDA_INLINE roi_neighbours(Real u, Index length)
      : inside(u >= -1 && u <= static_cast<Real>(length)), moves(u >= 0) {
    u = formula::lesser(formula::greater(u, Real{}), static_cast<Real>(length - 1));
    // Clamped again as an integer, so that memory stays safe under -ffast-math.
    low = formula::lesser(formula::greater(static_cast<Index>(u), Index{0}), length - 1);
    high = formula::lesser(low + 1, length - 1);
    fraction = u - static_cast<Real>(low);
  }
};

/// out(k, c, i, j) = the mean of bilinear samples on a regular grid in bin (i, j) of roi k.
template <class Real>
struct roi_align_op : operator_base<schedule::tuned> {
  using real = Real;
  static constexpr int max_sampling_ratio = 1024;
  static constexpr bool gradient_reads(std::size_t, std::size_t argument) { return argument == 1; }
  static constexpr bool fuses_upstream = true;

  const char* name;
  roi_kind kind;
  roi_align_rotated_options options;
  dims<4> input;

  /// The channels that the bins take turns in.
  STRIDA_HOST_DEVICE int64_t groups() const {
    return kind == roi_kind::position_sensitive ? product(options.output_size) : 1;
  }

  template <class Rois>
  STRIDA_HOST_DEVICE roi_frame<Real> frame(const Rois& rois, int64_t roi) const {
    roi_frame<Real> f{roi_image(rois, roi, input[0]), {}, {}, {}, {}, 1, 0};
    const auto scale = static_cast<Real>(options.spatial_scale);
    const Real shift = options.aligned && kind != roi_kind::placed ? Real{0.5} : 0;
    STRIDA_UNROLL
    for (int axis = 0; axis < 2; ++axis) {
      const Real first = formula::exact_product(Real(rois(roi, 2 - axis)), scale) - shift;
      const Real second = formula::exact_product(Real(rois(roi, 4 - axis)), scale);
      Real size =
          kind == roi_kind::rotated || kind == roi_kind::placed ? second : second - shift - first;
      if (!options.aligned && size < 1) size = 1;
      f.pivot[axis] = kind == roi_kind::rotated ? first : 0;
      f.start[axis] = kind == roi_kind::rotated ? -size / 2 : first;
      f.bin[axis] = formula::exact_quotient(size, static_cast<Real>(options.output_size[axis]));
      // A bin far larger than the image is sampled more sparsely, so that the time is bounded.
      const auto most = static_cast<int32_t>(input[2] + input[3]);
      const auto adaptive = static_cast<int32_t>(formula::lesser(
          formula::greater(std::ceil(f.bin[axis]), Real{}), static_cast<Real>(most)));
      f.samples[axis] = f.image < 0 ? 0
                        : options.sampling_ratio > 0
                            ? options.sampling_ratio
                            : formula::lesser(formula::greater(adaptive, 0), most);
    }
    if (kind == roi_kind::rotated) {
      const turn<Real> angle(rois(roi, 5));
      f.cosine = angle.cosine;
      f.sine = options.clockwise ? -angle.sine : angle.sine;
    }
    return f;
  }

  /// Calls visit(row, column, weight) for each tap of bin (i, j).
  STRIDA_CALLS_EITHER_SIDE
  template <class Visit>
  STRIDA_HOST_DEVICE STRIDA_INLINE void for_each_tap(const roi_frame<Real>& f, int64_t i, int64_t j,
                                                     const Visit& visit) const {
    for_each_tap(f, i, j, {0, f.samples[0]}, {0, f.samples[1]}, visit);
  }

  /// The same for some of its samples.
  STRIDA_CALLS_EITHER_SIDE
  template <class Visit>
  STRIDA_HOST_DEVICE STRIDA_INLINE void for_each_tap(const roi_frame<Real>& f, int64_t i, int64_t j,
                                                     sample_range rows, sample_range cols,
                                                     const Visit& visit) const {
    if (f.samples[0] == 0 || f.samples[1] == 0) return;
    const Real step[2] = {f.bin[0] / static_cast<Real>(f.samples[0]),
                          f.bin[1] / static_cast<Real>(f.samples[1])};
    const Real share = 1 / (static_cast<Real>(f.samples[0]) * static_cast<Real>(f.samples[1]));
    for (int32_t row = rows.first; row < rows.end; ++row) {
      const Real down = f.offset(0, i, row, step[0]);
      for (int32_t col = cols.first; col < cols.end; ++col) {
        const Real across = f.offset(1, j, col, step[1]);
        const roi_neighbours<Real, int64_t> y(f.row(down, across), input[2]);
        const roi_neighbours<Real, int64_t> x(f.col(down, across), input[3]);
        if (!y.inside || !x.inside) continue;
        const Real lower = share * y.fraction;
        const Real upper = share - lower;
        visit(y.low, x.low, upper * (1 - x.fraction));
        visit(y.low, x.high, upper * x.fraction);
        visit(y.high, x.low, lower * (1 - x.fraction));
        visit(y.high, x.high, lower * x.fraction);
      }
    }
  }

  template <class Input, class Rois>
  STRIDA_HOST_DEVICE Real forward(const dims<4>& at, const Input& image, const Rois& rois) const {
    const roi_frame<Real> f = frame(rois, at[0]);
    Real sum = 0;
    for_each_tap(f, at[2], at[3], [&](int64_t y, int64_t x, Real weight) {
      sum += weight * image(f.image, channel(at), y, x);
    });
    return sum;
  }

  template <class Input, class Rois, class Gradient, class Unused>
  STRIDA_HOST_DEVICE void backward(const dims<4>& at, Real upstream, const Input&, const Rois& rois,
                                   const Gradient& d_image, const Unused&) const {
    const roi_frame<Real> f = frame(rois, at[0]);
    for_each_tap(f, at[2], at[3], [&](int64_t y, int64_t x, Real weight) {
      d_image.add({f.image, channel(at), y, x}, upstream * weight);
    });
  }

 private:
  STRIDA_HOST_DEVICE int64_t channel(const dims<4>& at) const {
    return groups() > 1 ? (at[1] * options.output_size[0] + at[2]) * options.output_size[1] + at[3]
                        : at[1];
  }
};

/// `Operator` is `roi_align_op`, or is made from one.
template <template <class> class Operator = roi_align_op, class Input, class Rois>
auto make_roi_align(const char* name, roi_kind kind, Input&& input, Rois&& rois,
                    const roi_align_rotated_options& options) {
  using real = real_t<Input, Rois>;
  const auto image = pooled_input(std::forward<Input>(input));
  const auto boxes = listed_rois(name, std::forward<Rois>(rois), kind == roi_kind::rotated ? 6 : 5);
  const roi_align_op<real> op{{}, name, kind, options, image.shape()};
  const dims<2> bins = options.output_size;
  const bool position_sensitive = kind == roi_kind::position_sensitive;
  check_pooling(name, op.input, bins, options.spatial_scale, position_sensitive);
  if (options.sampling_ratio > op.max_sampling_ratio)
    fail(name, "sampling_ratio", join("at most ", op.max_sampling_ratio), options.sampling_ratio);
  const auto shape = pooled_rois_shape<dims<4>>(op.input, boxes.shape(), bins, position_sensitive);
  return make_operation<value_t<Input>, real>(Operator<real>(op), shape, image, boxes);
}

}  // namespace detail

/// Pools `input` (N, C, H, W) over `rois` (K, 5), each of which is (image, x1, y1, x2, y2). The
/// result is (K, C, Gh, Gw), where a bin is the mean of a regular grid of bilinear samples.
template <detail::expression Input, detail::expression Rois>
auto roi_align(Input&& input, Rois&& rois, const roi_align_options& options) {
  return detail::make_roi_align(
      "roi_align", detail::roi_kind::upright, std::forward<Input>(input), std::forward<Rois>(rois),
      {options.output_size, options.spatial_scale, options.sampling_ratio, options.aligned});
}

/// The aligned `roi_align` of `input` (N, O * Gh * Gw, H, W) over `rois` (K, 5), where each bin has
/// channels of its own, as in `ps_roi_pool`. The result is (K, O, Gh, Gw).
template <detail::expression Input, detail::expression Rois>
auto ps_roi_align(Input&& input, Rois&& rois, const ps_roi_align_options& options) {
  return detail::make_roi_align(
      "ps_roi_align", detail::roi_kind::position_sensitive, std::forward<Input>(input),
      std::forward<Rois>(rois),
      {options.output_size, options.spatial_scale, options.sampling_ratio, true});
}

/// `roi_align` of `input` (N, C, H, W) over `rois` (K, 6), each of which is (image, cx, cy, w, h,
/// radians). The result is (K, C, Gh, Gw).
template <detail::expression Input, detail::expression Rois>
auto roi_align_rotated(Input&& input, Rois&& rois, const roi_align_rotated_options& options) {
  return detail::make_roi_align("roi_align_rotated", detail::roi_kind::rotated,
                                std::forward<Input>(input), std::forward<Rois>(rois), options);
}

}  // namespace strida
