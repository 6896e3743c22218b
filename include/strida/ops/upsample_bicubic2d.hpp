#pragma once

#include <cmath>
#include <strida/ops/checks.hpp>
#include <strida/ops/cubic.hpp>
#include <utility>

namespace strida {

struct upsample_bicubic2d_options {
  dims<2> size;  ///< the output's height and width
  bool align_corners = false;
  /// Height, then width. They move the sampled coordinates, never the shape; 0 means "not given".
  double scales[2] = {0, 0};
};

namespace detail {

/// What one output reads along an axis: `count` neighbouring pixels from `first` on.
template <class Real>
struct resize_taps {
  int64_t first;
  int count;
  Real weight[4];
};

/// Output d lies at u = ratio d with aligned corners, else at ratio (d + 0.5) - 0.5.
template <class Real>
struct bicubic_axis {
  static constexpr int max_taps = 4;
  int64_t inputs;
  int64_t outputs;
  Real ratio;
  Real centre;

  bicubic_axis(int64_t in, int64_t out, bool align_corners, double scale)
      : inputs(in), outputs(out), ratio(0), centre(align_corners ? 0 : Real{0.5}) {
    if (!align_corners) {
      ratio = scale > 0 ? static_cast<Real>(scale < 0x1p-60 ? 0x1p60 : 1 / scale)
                        : static_cast<Real>(in) / static_cast<Real>(out);
    } else if (out > 1) {
      ratio = static_cast<Real>(in - 1) / static_cast<Real>(out - 1);
    }
  }

  STRIDA_HOST_DEVICE bool copies() const {
    return inputs == outputs && (ratio == 1 || inputs == 1);
  }

  /// Taps past an edge are merged into the edge pixel. Both ends of the range grow with `output`.
  STRIDA_HOST_DEVICE resize_taps<Real> taps(int64_t output) const {
    if (copies()) return {output, 1, {1, 0, 0, 0}};
    // Fused on every backend, so that all of them, and both passes, find the same taps.
    const Real u = std::fma(ratio, static_cast<Real>(output) + centre, -centre);
    const Real whole = formula::floor(u);
    Real weight[4];
    formula::cubic_weights(u - whole, weight);
    const int64_t leftmost = static_cast<int64_t>(formula::lesser(whole, Real{0x1p60})) - 1;
    resize_taps<Real> merged{clamp(leftmost), 0, {0, 0, 0, 0}};
    merged.count = static_cast<int>(clamp(leftmost + 3) - merged.first) + 1;
    STRIDA_UNROLL
    for (int k = 0; k < 4; ++k) {
      const int64_t slot = clamp(leftmost + k) - merged.first;
      STRIDA_UNROLL
      for (int i = 0; i <= k; ++i) merged.weight[i] += slot == i ? weight[k] : 0;
    }
    return merged;
  }

 private:
  STRIDA_HOST_DEVICE int64_t clamp(int64_t index) const {
    return index < 0 ? 0 : (index < inputs ? index : inputs - 1);
  }
};

/// A separable resampling: out = rows * input * transpose(cols) in each plane, where row d of an
/// axis's matrix is its taps(d). Backward applies the transposed matrices.
template <class Real>
struct upsample_bicubic2d_op {
  static constexpr const char* name = "upsample_bicubic2d";
  static constexpr bool fuses_upstream = true;
  static constexpr bool is_linear = true;
  static constexpr bool fuses(int) { return true; }
  upsample_bicubic2d_options options;
  bicubic_axis<Real> rows;
  bicubic_axis<Real> cols;
};

}  // namespace detail

/// Resizes `input` (N, C, H, W) to (N, C, size[0], size[1]). Overshoot is kept.
template <detail::expression Input>
auto upsample_bicubic2d(Input&& input, const upsample_bicubic2d_options& options) {
  using real = detail::real_t<Input>;
  using op = detail::upsample_bicubic2d_op<real>;
  const auto image = detail::to_node_of_rank<4>(std::forward<Input>(input));
  static_assert(detail::rank_of<Input> == 4,
                "strida::upsample_bicubic2d: the input must be (N, C, H, W)");
  const dims<4> in = image.shape();
  detail::check_has_pixels(op::name, in);
  detail::check_at_least(op::name, "size", options.size, 1);
  for (const double scale : options.scales) {
    if (!detail::is_finite(scale) || scale < 0) {
      detail::fail(op::name, "scales", "a finite positive number, or 0 for none", scale);
    }
  }
  return detail::make_operation<detail::value_t<Input>, real>(
      op{options,
         {in[2], options.size[0], options.align_corners, options.scales[0]},
         {in[3], options.size[1], options.align_corners, options.scales[1]}},
      dims<4>{in[0], in[1], options.size[0], options.size[1]}, image);
}

}  // namespace strida
