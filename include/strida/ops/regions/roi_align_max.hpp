#pragma once

#include <strida/ops/regions/roi_align.hpp>
#include <utility>

namespace strida {
namespace detail {

/// out(k, c, i, j) = the greatest of roi_align's samples in bin (i, j) of roi k. The first of equal
/// samples wins, and so does NaN. Backward finds the winner again.
template <class Real>
struct roi_align_max_op : tuned_operator {
  using real = Real;
  static constexpr const char* name = "roi_align_max";

  roi_align_op<Real> geometry;

  explicit roi_align_max_op(const roi_align_op<Real>& mean) : geometry(mean) {}

  /// The greatest samples of one bin, in neighbouring channels.
  template <int Width>
  struct winners {
    Real value[Width];
    int32_t row[Width];
    int32_t col[Width];
  };

  /// For the `count` channels from at[1] on. A bin with no samples gives 0.
  template <int Width, class Input>
  STRIDA_HOST_DEVICE STRIDA_INLINE winners<Width> find_winners(const roi_frame<Real>& f,
                                                               const dims<4>& at, int64_t count,
                                                               const Input& image) const {
    winners<Width> best{};
    for (int32_t row = 0; row < f.samples[0]; ++row) {
      for (int32_t col = 0; col < f.samples[1]; ++col) {
        Real value[Width] = {};
        for_each_tap(f, at, row, col, [&](int64_t y, int64_t x, Real weight) STRIDA_INLINE_LAMBDA {
          for (int64_t c = 0; c < count; ++c) value[c] += weight * image(f.image, at[1] + c, y, x);
        });
        const bool is_first = row == 0 && col == 0;
        for (int c = 0; c < Width; ++c) {
          // Not `||` and `&&`, whose branches could not be predicted.
          const bool wins =
              is_first | ((best.value[c] == best.value[c]) & !(value[c] <= best.value[c]));
          best.value[c] = wins ? value[c] : best.value[c];
          best.row[c] = wins ? row : best.row[c];
          best.col[c] = wins ? col : best.col[c];
        }
      }
    }
    return best;
  }

  /// Gives the gradient of output `at` to one of its bin's samples, if it has any.
  template <class Gradient>
  STRIDA_HOST_DEVICE STRIDA_INLINE void spread(const roi_frame<Real>& f, const dims<4>& at,
                                               int32_t row, int32_t col, Real upstream,
                                               const Gradient& d_image) const {
    if (f.samples[0] == 0 || f.samples[1] == 0) return;
    for_each_tap(f, at, row, col, [&](int64_t y, int64_t x, Real weight) STRIDA_INLINE_LAMBDA {
      d_image.add({f.image, at[1], y, x}, upstream * weight);
    });
  }

  template <class Input, class Rois>
  STRIDA_HOST_DEVICE Real forward(const dims<4>& at, const Input& image, const Rois& rois) const {
    return find_winners<1>(geometry.frame(rois, at[0]), at, 1, image).value[0];
  }

  template <class Input, class Rois, class Gradient, class Unused>
  STRIDA_HOST_DEVICE void backward(const dims<4>& at, Real upstream, const Input& image,
                                   const Rois& rois, const Gradient& d_image, const Unused&) const {
    const roi_frame<Real> f = geometry.frame(rois, at[0]);
    const winners<1> best = find_winners<1>(f, at, 1, image);
    spread(f, at, best.row[0], best.col[0], upstream, d_image);
  }

 private:
  /// Calls visit(row, column, weight) for each tap of one sample. One outside the image has none.
  template <class Visit>
  STRIDA_HOST_DEVICE STRIDA_INLINE void for_each_tap(const roi_frame<Real>& f, const dims<4>& at,
                                                     int32_t row, int32_t col,
                                                     const Visit& visit) const {
    const auto along = [&](int axis, int32_t sample) STRIDA_INLINE_LAMBDA {
      const Real step = f.bin[axis] / static_cast<Real>(f.samples[axis]);
      return roi_neighbours<Real, int64_t>(f.offset(axis, at[2 + axis], sample, step),
                                           geometry.input[2 + axis]);
    };
    const auto y = along(0, row);
    const auto x = along(1, col);
    if (!y.inside || !x.inside) return;
    visit(y.low, x.low, (1 - y.fraction) * (1 - x.fraction));
    visit(y.low, x.high, (1 - y.fraction) * x.fraction);
    visit(y.high, x.low, y.fraction * (1 - x.fraction));
    visit(y.high, x.high, y.fraction * x.fraction);
  }
};

}  // namespace detail

/// `roi_align` with the greatest of each bin's samples, in place of their mean.
template <detail::expression Input, detail::expression Rois>
auto roi_align_max(Input&& input, Rois&& rois, const roi_align_options& options) {
  return detail::make_roi_align<detail::roi_align_max_op>(
      "roi_align_max", detail::roi_kind::upright, std::forward<Input>(input),
      std::forward<Rois>(rois),
      {options.output_size, options.spatial_scale, options.sampling_ratio, options.aligned});
}

}  // namespace strida
