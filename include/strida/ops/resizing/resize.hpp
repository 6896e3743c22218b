#pragma once

// The geometry that `interpolate` and `upsample_bicubic2d` share.

#include <cmath>
#include <numbers>
#include <strida/expr/operator.hpp>
#include <strida/ops/angle.hpp>
#include <strida/ops/checks.hpp>
#include <strida/ops/cubic.hpp>
#include <strida/ops/shape_rules.hpp>

namespace strida {

/// What output d of `interpolate` reads along an axis, with r inputs for each output.
enum class resize_mode {
  nearest,        ///< pixel floor(r d)
  nearest_exact,  ///< pixel floor(r (d + 0.5))
  bilinear,       ///< the two pixels around its position
  bicubic,        ///< the four around it, weighed by Keys' cubic
  area,           ///< the mean of the pixels that it covers
  lanczos,        ///< a window of three lobes, which needs `antialias`
  // PyTorch's names for the same rule along one axis, and along three.
  linear = bilinear,     ///< its name for lines
  trilinear = bilinear,  ///< its name for volumes
};

/// The options of `interpolate` for an input with this many spatial axes, which the arrays list in
/// order: depth, height, width.
template <int Axes>
struct resize_options {
  dims<Axes> size;                          ///< of the output
  resize_mode mode = resize_mode::nearest;  ///< what each output reads
  bool align_corners = false;               ///< whether the corner pixels' centres coincide
  /// They move the sampled coordinates, never the shape; 0 means "not given".
  double scales[Axes] = {};
  /// Widens the filter when shrinking, as Pillow does.
  bool antialias = false;
};

/// The options of `interpolate` for images.
using interpolate_options = resize_options<2>;

namespace detail {

/// (N, C, size...).
template <class Shape>
Shape interpolate_shape(Shape input, const auto& size) {
  for (int axis = 0; axis < axes_of(size); ++axis) input[2 + axis] = size[axis];
  return input;
}

/// `count` neighbouring pixels, from `first` on.
struct pixel_span {
  int64_t first;
  int64_t count;
};

/// What each output reads along one axis. Both ends of its span grow with the output's number.
template <class Real>
struct resize_axis {
  int64_t inputs;
  int64_t outputs;
  resize_mode mode;
  bool antialias;
  Real ratio = 0;
  Real centre;
  Real stretch;  // of the antialiasing filter
  Real support;
  int64_t max_taps;

  resize_axis(int64_t in, const interpolate_options& options, int axis)
      : inputs(in),
        outputs(options.size[axis]),
        mode(options.mode),
        antialias(options.antialias),
        centre(options.align_corners ? 0 : Real{0.5}) {
    const double scale = mode == resize_mode::area ? 0 : options.scales[axis];
    if (!options.align_corners) {
      ratio = scale > 0 ? static_cast<Real>(scale < 0x1p-60 ? 0x1p60 : 1 / scale)
                        : static_cast<Real>(in) / static_cast<Real>(outputs);
    } else if (outputs > 1) {
      ratio = static_cast<Real>(in - 1) / static_cast<Real>(outputs - 1);
    }
    max_taps = mode == resize_mode::lanczos    ? 6
               : mode == resize_mode::bicubic  ? 4
               : mode == resize_mode::bilinear ? 2
                                               : 1;
    stretch = formula::greater(ratio, Real{1});
    support = stretch * static_cast<Real>(max_taps) / 2;
    if (antialias) max_taps = clamp(whole(2 * support) + 2) + 1;
    if (mode == resize_mode::area) max_taps = clamp(in / outputs + 1) + 1;
  }

  /// Plain bicubic resizing heeds a scale even between equal sizes.
  STRIDA_HOST_DEVICE bool copies() const {
    return inputs == outputs &&
           (ratio == 1 || inputs == 1 || mode != resize_mode::bicubic || antialias);
  }

  STRIDA_HOST_DEVICE pixel_span span(int64_t output) const {
    if (copies()) return {output, 1};
    if (mode == resize_mode::area) {
      const int64_t first = output * inputs / outputs;
      return {first, ceil_div((output + 1) * inputs, outputs) - first};
    }
    if (antialias) {
      const Real middle = filter_centre(output);
      const int64_t first = clamp(whole(middle - support + Real{0.5}));
      const int64_t count = clamp(whole(middle + support + Real{0.5}) - 1) - first + 1;
      return {first, formula::lesser(formula::greater(count, int64_t{1}), max_taps)};
    }
    if (nearest()) return {nearest_pixel(output), 1};
    const int64_t leftmost = whole(position(output)) - (max_taps / 2 - 1);
    return {clamp(leftmost), clamp(leftmost + max_taps - 1) - clamp(leftmost) + 1};
  }

  /// Writes the weights of span(output). Taps past an edge are merged into the edge pixel.
  STRIDA_HOST_DEVICE void weights(int64_t output, Real* weight) const {
    const pixel_span pixels = span(output);
    if (copies() || max_taps == 1) {
      weight[0] = 1;
    } else if (mode == resize_mode::area) {
      for (int64_t k = 0; k < pixels.count; ++k) weight[k] = 1 / static_cast<Real>(pixels.count);
    } else if (antialias) {
      filter_weights(output, pixels, weight);
    } else {
      const Real u = position(output);
      const Real t = u - formula::floor(u);
      Real taps[4] = {1 - t, t, 0, 0};
      if (mode == resize_mode::bicubic) formula::cubic_weights(t, taps);
      for (int64_t k = 0; k < pixels.count; ++k) weight[k] = 0;
      STRIDA_UNROLL
      for (int k = 0; k < 4; ++k) {
        // The test keeps memory safe if -ffast-math rounds u otherwise here than in span.
        const int64_t slot = clamp(whole(u) - (max_taps / 2 - 1) + k) - pixels.first;
        if (k < max_taps && slot >= 0 && slot < pixels.count) weight[slot] += taps[k];
      }
    }
  }

  STRIDA_HOST_DEVICE bool nearest() const {
    return mode == resize_mode::nearest || mode == resize_mode::nearest_exact;
  }

  /// In float whatever the data, as in PyTorch.
  STRIDA_HOST_DEVICE int64_t nearest_pixel(int64_t output) const {
    const float shift = mode == resize_mode::nearest_exact ? 0.5F : 0;
    const float u = (static_cast<float>(output) + shift) * static_cast<float>(ratio);
    return clamp(static_cast<int64_t>(formula::lesser(u, 0x1p60F)));
  }

  /// Fused on every backend, so that all of them, and both passes, find the same taps. Far past the
  /// end every tap is the last pixel, and -ffast-math would lose the fraction there.
  STRIDA_HOST_DEVICE Real position(int64_t output) const {
    return formula::lesser(std::fma(ratio, static_cast<Real>(output) + centre, -centre),
                           static_cast<Real>(2 * inputs + 2));
  }

 private:
  STRIDA_HOST_DEVICE int64_t clamp(int64_t index) const {
    return index < 0 ? 0 : (index < inputs ? index : inputs - 1);
  }

  STRIDA_HOST_DEVICE static int64_t whole(Real x) {
    return static_cast<int64_t>(
        formula::floor(formula::lesser(formula::greater(x, Real{-0x1p60}), Real{0x1p60})));
  }

  STRIDA_HOST_DEVICE Real filter_centre(int64_t output) const {
    return formula::exact_product(ratio, static_cast<Real>(output) + Real{0.5});
  }

  /// A triangle, Keys' cubic with A = -0.5, or Lanczos' window of three lobes, at a distance d.
  STRIDA_HOST_DEVICE Real filter(Real d) const {
    if (mode == resize_mode::bilinear) return formula::greater(1 - d, Real{});
    if (mode == resize_mode::bicubic)
      return d < 1 ? (3 * d - 5) * d * d / 2 + 1 : d < 2 ? (1 - d) * (2 - d) * (2 - d) / 2 : 0;
    if (!(d < 3)) return 0;
    // sinc(d) sinc(d / 3), where sin(3 a) = (3 - 4 sin(a)^2) sin(a).
    const Real third = d * static_cast<Real>(std::numbers::pi / 3);
    const Real sine = turn<Real>(third).sine;
    const Real sinc = third > 0 ? sine / third : 1;
    return (1 - 4 * sine * sine / 3) * sinc * sinc;
  }

  /// The filter, stretched and scaled to a sum of 1.
  STRIDA_HOST_DEVICE void filter_weights(int64_t output, pixel_span pixels, Real* weight) const {
    Real total = 0;
    for (int64_t k = 0; k < pixels.count; ++k) {
      const Real offset = static_cast<Real>(pixels.first + k) - filter_centre(output) + Real{0.5};
      weight[k] = filter(formula::abs(offset) / stretch);
      total += weight[k];
    }
    for (int64_t k = 0; k < pixels.count && total != 0; ++k) weight[k] /= total;
  }
};

/// A separable resampling: out = rows * input * transpose(cols) in each plane, where row d of an
/// axis's matrix is its weights(d). Backward applies the transposed matrices.
template <class Real>
struct resize_op : operator_base<schedule::tuned> {
  static constexpr bool fuses_upstream = true;
  static constexpr bool fuses(int) { return true; }
  static constexpr bool gradient_reads(std::size_t, std::size_t) { return false; }

  const char* name;
  interpolate_options options;
  resize_axis<Real> rows;
  resize_axis<Real> cols;
};

template <class Real>
resize_op<Real> make_resize_op(const char* name, int64_t rows, int64_t cols,
                               const interpolate_options& options) {
  return {{}, name, options, {rows, options, 0}, {cols, options, 1}};
}

/// Checks the sizes, and gives the result's shape.
template <int Rank>
dims<Rank> resized_shape(const char* name, const dims<Rank>& input,
                         const resize_options<Rank - 2>& options) {
  constexpr int64_t max_area_product = int64_t{1} << 62;
  check_has_pixels(name, input);
  check_at_least(name, "size", options.size, 1);
  for (int axis = 0; axis < Rank - 2; ++axis) {
    const double scale = options.scales[axis];
    if (!is_finite(scale) || scale < 0)
      fail(name, "scales", "a finite positive number, or 0 for none", scale);
    if (options.mode == resize_mode::area &&
        options.size[axis] > max_area_product / input[axis + 2])
      fail(name, "size", "extents whose products with the input's are at most 2^62", options.size);
  }
  const auto shape = interpolate_shape(input, options.size);
  check_shape(name, "result", shape);
  return shape;
}

template <class Image>
auto make_resize(const char* name, const Image& image, const interpolate_options& options) {
  using real = real_t<Image>;
  const dims<4> in = image.shape();
  const dims<4> out = resized_shape(name, in, options);
  return make_typed_operation<typename Image::value_type, real>(
      make_resize_op<real>(name, in[2], in[3], options), out, image);
}

}  // namespace detail
}  // namespace strida
