#pragma once

#include <cmath>
#include <strida/expr/operator.hpp>
#include <strida/ops/regions/rois.hpp>
#include <utility>

namespace strida {

/// How `roi_pool` turns a roi's corners into pixels; docs/operators/regions.md has the formulas.
enum class roi_pool_convention {
  torchvision,  ///< the corners are scaled, and rounded to the first and the last pixel
  mmcv,         ///< the far corner moves on by 1 before it is scaled, and nothing is rounded
};

/// The options of `roi_pool`.
struct roi_pool_options {
  dims<2> output_size;       ///< bins along the height and the width
  double spatial_scale = 1;  ///< the input's pixels for each unit of the rois
  /// Has no default, since a wrong guess would change the numbers in silence.
  detail::required<roi_pool_convention> convention;
};

namespace detail {

/// out(k, c, i, j) = the greatest pixel in bin (i, j) of roi k. Backward finds it again.
template <class Real>
struct roi_pool_op : operator_base<schedule::tuned> {
  using real = Real;
  static constexpr const char* name = "roi_pool";
  static constexpr bool fuses_upstream = true;
  /// What a pixel must pass to win. Both frameworks give it where none does.
  static constexpr Real floor = lowest<float>;

  roi_pool_options options;
  dims<4> input;

  struct winner {
    Real value;
    int32_t pixel;  ///< in its plane, or -1
  };

  /// Bin number `index` of a roi along the rows (axis 0) or the columns (axis 1). Each operation is
  /// rounded by itself: a fused multiply-add would move some edges.
  template <class Rois>
  STRIDA_HOST_DEVICE bin_range bin(const Rois& rois, int64_t roi, int axis, int64_t index) const {
    using formula::exact_product;
    const Real first = rois(roi, 2 - axis);
    const Real last = rois(roi, 4 - axis);
    if (first != first || last != last) return {0, 0};
    const bool rounds = options.convention == roi_pool_convention::torchvision;
    const auto scale = static_cast<Real>(options.spatial_scale);
    Real low = drawn_in(exact_product(first, scale));
    const Real high = drawn_in(exact_product(rounds ? last : last + 1, scale));
    if (rounds) low = std::round(low);
    const Real size = rounds ? formula::greater(std::round(high) - low + 1, Real{1}) : high - low;
    if (size <= 0) return {0, 0};
    const Real step = formula::exact_quotient(size, static_cast<Real>(options.output_size[axis]));
    const Real begin = exact_product(static_cast<Real>(index), step);
    const Real end = exact_product(static_cast<Real>(index + 1), step);
    const auto limit = static_cast<Real>(input[2 + axis]);
    return {to_edge(rounds ? std::floor(begin) + low : std::floor(begin + low), limit),
            to_edge(rounds ? std::ceil(end) + low : std::ceil(end + low), limit)};
  }

  template <class Input>
  STRIDA_HOST_DEVICE STRIDA_INLINE winner find_winner(const Input& image, int64_t n, int64_t c,
                                                      bin_range rows, bin_range cols) const {
    winner best{rows.size() > 0 && cols.size() > 0 ? floor : Real{}, -1};
    for (int32_t y = rows.begin; y < rows.end; ++y) {
      for (int32_t x = cols.begin; x < cols.end; ++x) {
        const Real value = image(n, c, y, x);
        best.pixel = value > best.value ? y * static_cast<int32_t>(input[3]) + x : best.pixel;
        best.value = formula::greater(value, best.value);
      }
    }
    return best;
  }

  template <class Input, class Rois>
  STRIDA_HOST_DEVICE Real forward(const dims<4>& at, const Input& image, const Rois& rois) const {
    return winner_at(at, image, rois).value;
  }

  template <class Input, class Rois, class Gradient, class Unused>
  STRIDA_HOST_DEVICE void backward(const dims<4>& at, Real upstream, const Input& image,
                                   const Rois& rois, const Gradient& d_image, const Unused&) const {
    const int32_t pixel = winner_at(at, image, rois).pixel;
    if (pixel >= 0)
      d_image.add({roi_image(rois, at[0], input[0]), at[1], pixel / input[3], pixel % input[3]},
                  upstream);
  }

 private:
  template <class Input, class Rois>
  STRIDA_HOST_DEVICE winner winner_at(const dims<4>& at, const Input& image,
                                      const Rois& rois) const {
    const int64_t n = roi_image(rois, at[0], input[0]);
    if (n < 0) return {0, -1};
    return find_winner(image, n, at[1], bin(rois, at[0], 0, at[2]), bin(rois, at[0], 1, at[3]));
  }
};

}  // namespace detail

/// Pools `input` (N, C, H, W) over `rois` (K, 5), each of which is (image, x1, y1, x2, y2). The
/// result is (K, C, Gh, Gw), where a bin is the maximum of its whole pixels, or 0 if it has none.
/// NaN never wins, and the first of equal pixels gets the gradient.
template <detail::expression Input, detail::expression Rois>
auto roi_pool(Input&& input, Rois&& rois, const roi_pool_options& options) {
  using real = detail::real_t<Input, Rois>;
  constexpr const char* name = detail::roi_pool_op<real>::name;
  const auto image = detail::pooled_input(std::forward<Input>(input));
  const auto boxes = detail::listed_rois(name, std::forward<Rois>(rois), 5);
  const detail::roi_pool_op<real> op{{}, options, image.shape()};
  detail::check_pooling(name, op.input, options.output_size, options.spatial_scale, false);
  detail::check_choice(name, "convention", options.convention.value, {"torchvision", "mmcv"});
  if (op.input[2] * op.input[3] > detail::highest<std::int32_t>)
    detail::fail(name, "input", "fewer than 2^31 pixels a plane", op.input);
  return detail::make_operation<detail::value_t<Input>, real>(
      op, detail::pooled_rois_shape<dims<4>>(op.input, boxes.shape(), options.output_size, false),
      image, boxes);
}

}  // namespace strida
