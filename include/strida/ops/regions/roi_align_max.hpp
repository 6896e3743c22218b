#pragma once

#include <strida/expr/operator.hpp>
#include <strida/ops/regions/roi_align.hpp>
#include <utility>

namespace strida {
namespace detail {

/// out(k, c, i, j) = the greatest of roi_align's samples in bin (i, j) of roi k. The first of equal
/// samples wins, and so does NaN. Backward finds the winner again.
template <class Real>
struct roi_align_max_op : operator_base<schedule::tuned> {
  using real = Real;
  static constexpr const char* name = "roi_align_max";
  static constexpr bool fuses_upstream = true;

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
    if (f.samples[0] == 0 || f.samples[1] == 0) return best;
    for (Real& value : best.value) value = -infinity<Real>;
    for (int32_t row = 0; row < f.samples[0]; ++row) {
      for (int32_t col = 0; col < f.samples[1]; ++col) {
        const sample point = sample_at(f, at, row, col);
        Real value[Width] = {};
        for (int64_t c = 0; c < count && point.is_inside(); ++c) {
          point.for_each_tap([&](int64_t y, int64_t x, Real weight) STRIDA_INLINE_LAMBDA {
            value[c] += weight * image(f.image, at[1] + c, y, x);
          });
        }
        // Masks, since no branch on the data could be predicted.
        for (int c = 0; c < Width; ++c) {
          const int32_t wins =
              -(int32_t{best.value[c] == best.value[c]} & int32_t{!(value[c] <= best.value[c])});
          best.value[c] = wins != 0 ? value[c] : best.value[c];
          best.row[c] += (row - best.row[c]) & wins;
          best.col[c] += (col - best.col[c]) & wins;
        }
      }
    }
    return best;
  }

  /// Gives the gradient of output `at` to one of its bin's samples, if it has any.
  template <class Gradient>
  STRIDA_HOST_DEVICE STRIDA_INLINE void scatter(const roi_frame<Real>& f, const dims<4>& at,
                                                int32_t row, int32_t col, Real upstream,
                                                const Gradient& d_image) const {
    if (f.samples[0] == 0 || f.samples[1] == 0) return;
    const sample point = sample_at(f, at, row, col);
    if (!point.is_inside()) return;
    point.for_each_tap([&](int64_t y, int64_t x, Real weight) STRIDA_INLINE_LAMBDA {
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
    scatter(f, at, best.row[0], best.col[0], upstream, d_image);
  }

 private:
  /// One outside the image has the value 0.
  struct sample {
    roi_neighbours<Real, int64_t> y;
    roi_neighbours<Real, int64_t> x;

    STRIDA_HOST_DEVICE STRIDA_INLINE bool is_inside() const { return y.inside && x.inside; }

    /// Calls visit(row, column, weight).
    template <class Visit>
    STRIDA_HOST_DEVICE STRIDA_INLINE void for_each_tap(const Visit& visit) const {
      visit(y.low, x.low, (1 - y.fraction) * (1 - x.fraction));
      visit(y.low, x.high, (1 - y.fraction) * x.fraction);
      visit(y.high, x.low, y.fraction * (1 - x.fraction));
      visit(y.high, x.high, y.fraction * x.fraction);
    }
  };

  STRIDA_HOST_DEVICE STRIDA_INLINE sample sample_at(const roi_frame<Real>& f, const dims<4>& at,
                                                    int32_t row, int32_t col) const {
    return {
        {f.offset(0, at[2], row, f.bin[0] / static_cast<Real>(f.samples[0])), geometry.input[2]},
        {f.offset(1, at[3], col, f.bin[1] / static_cast<Real>(f.samples[1])), geometry.input[3]}};
  }
};

}  // namespace detail

/// `roi_align` of `input` (N, C, H, W) over `rois` (K, 5), with the greatest of each bin's samples
/// in place of their mean. The result is (K, C, Gh, Gw).
template <detail::expression Input, detail::expression Rois>
auto roi_align_max(Input&& input, Rois&& rois, const roi_align_options& options) {
  return detail::make_roi_align<detail::roi_align_max_op>(
      "roi_align_max", detail::roi_kind::upright, std::forward<Input>(input),
      std::forward<Rois>(rois),
      {options.output_size, options.spatial_scale, options.sampling_ratio, options.aligned});
}

}  // namespace strida
