#pragma once

#include <cmath>
#include <strida/expr/operator.hpp>
#include <strida/ops/regions/rois.hpp>
#include <utility>

namespace strida {

/// How a roi's corners become bins. The frameworks disagree; docs/operators/regions.md has the
/// formulas.
enum class roi_convention {
  rfcn,         ///< torch_npu's PSROIPool
  caffe,        ///< Caffe, Paddle and OpenVINO
  torchvision,  ///< torchvision.ops.ps_roi_pool
};

/// The options of `ps_roi_pool`.
struct ps_roi_pool_options {
  dims<2> output_size;       ///< bins along the height and the width
  double spatial_scale = 1;  ///< the input's pixels for each unit of the rois
  /// Has no default, since a wrong guess would change the numbers in silence.
  detail::required<roi_convention> convention;
};

namespace detail {

/// What a bin's sum is divided by: its area, or 1 if it is empty.
template <class Real>
STRIDA_HOST_DEVICE STRIDA_INLINE Real bin_area(bin_range rows, bin_range cols) {
  const int64_t area = int64_t{rows.size()} * cols.size();
  return static_cast<Real>(area > 0 ? area : 1);
}

/// out(k, o, i, j) = the mean of channel (o Gh + i) Gw + j over bin (i, j) of roi k.
struct ps_roi_pool_op : operator_base<schedule::tuned> {
  static constexpr const char* name = "ps_roi_pool";
  static constexpr bool gradient_reads(std::size_t, std::size_t argument) { return argument == 1; }

  ps_roi_pool_options options;
  dims<4> input;

  /// Bin number `index` of a roi along the rows (axis 0) or the columns (axis 1).
  template <class Rois>
  STRIDA_HOST_DEVICE bin_range bin(const Rois& rois, int64_t roi, int axis, int64_t index) const {
    return bin_between(roi_field(rois, roi, 2 - axis), roi_field(rois, roi, 4 - axis), axis, index);
  }

  /// Each operation is rounded by itself: a fused multiply-add would move some edges.
  template <class Real>
  STRIDA_HOST_DEVICE bin_range bin_between(Real low, Real high, int axis, int64_t index) const {
    using formula::exact_product;
    using formula::exact_quotient;
    if (low != low || high != high) return {0, 0};
    const auto scale = static_cast<Real>(options.spatial_scale);
    const auto bins = static_cast<Real>(options.output_size[axis]);
    const auto first = static_cast<Real>(index);
    auto limit = static_cast<Real>(input[2 + axis]);
    Real begin;
    Real end;
    if (options.convention == roi_convention::torchvision) {
      low = drawn_in(std::round(exact_product(low, scale)));
      const Real size =
          formula::greater(drawn_in(std::round(exact_product(high, scale))) - low, Real{1});
      const Real step = exact_quotient(size, bins);
      begin = std::floor(exact_product(first, step)) + low;
      end = std::ceil(exact_product(first + 1, step)) + low;
      limit -= 1;
    } else {
      const bool to_even = options.convention == roi_convention::rfcn;
      low = drawn_in(exact_product(to_even ? std::rint(low) : std::round(low), scale));
      high = drawn_in(exact_product((to_even ? std::rint(high) : std::round(high)) + 1, scale));
      const Real step = exact_quotient(formula::greater(high - low, static_cast<Real>(0.1)), bins);
      begin = std::floor(exact_product(first, step) + low);
      end = std::ceil(exact_product(first + 1, step) + low);
    }
    return {to_edge(begin, limit), to_edge(end, limit)};
  }
};

}  // namespace detail

/// Position-sensitive average pooling of `input` (N, O * Gh * Gw, H, W). A roi is (image, x1, y1,
/// x2, y2), and `rois` is (K, 5), or (B, 5, R) with K = B * R. The result is (K, O, Gh, Gw).
template <detail::expression Input, detail::expression Rois>
auto ps_roi_pool(Input&& input, Rois&& rois, const ps_roi_pool_options& options) {
  using op = detail::ps_roi_pool_op;
  const auto image = detail::to_node_of_rank<4>(std::forward<Input>(input));
  const auto boxes =
      detail::to_node_of_rank<(detail::rank_of<Rois> == 3 ? 3 : 2)>(std::forward<Rois>(rois));
  static_assert(detail::rank_of<Input> == 4, "strida::ps_roi_pool: the input must be (N, C, H, W)");
  static_assert(detail::rank_of<Rois> == 2 || detail::rank_of<Rois> == 3,
                "strida::ps_roi_pool: the rois must be (K, 5) or (B, 5, R)");
  static_assert(detail::mark_count<detail::node_t<Rois>> == 0,
                "strida::ps_roi_pool: the rois have no gradient");
  const dims<4> in = image.shape();
  const dims<2> bins = options.output_size;
  detail::check_choice(op::name, "convention", options.convention.value,
                       {"rfcn", "caffe", "torchvision"});
  detail::check_pooling(op::name, in, bins, options.spatial_scale, true);
  if (boxes.shape()[1] != 5)
    detail::fail(op::name, "rois", "shape (K, 5) or (B, 5, R)", boxes.shape());
  const auto out = detail::pooled_rois_shape<dims<4>>(in, boxes.shape(), bins, true);
  return detail::make_operation<detail::value_t<Input>, detail::real_t<Input>>(op{{}, options, in},
                                                                               out, image, boxes);
}

}  // namespace strida
