#pragma once

// Each bin moves by itself, so it becomes a roi of one bin for roi_align's kernels.

#include <strida/expr/logic.hpp>
#include <strida/expr/reducers.hpp>
#include <strida/expr/views.hpp>
#include <strida/ops/regions/roi_align.hpp>
#include <utility>

namespace strida {

/// The options of `deform_roi_pool`. The number of bins follows from the offsets.
struct deform_roi_pool_options {
  double spatial_scale = 1;  ///< the input's pixels for each unit of the rois
  int sampling_ratio = 0;    ///< samples along each side of a bin; 0 or less: one for each pixel
  double gamma = 0.1;        ///< the part of a roi's size that an offset of 1 moves a bin by
};

namespace detail {

/// From the rois and the offsets, every bin as a placed roi: (K, Gh, Gw, 5).
template <class Real>
struct moved_bins_op : operator_base<schedule::tuned> {
  using real = Real;
  static constexpr const char* name = "deform_roi_pool";
  roi_align_op<Real> whole;
  Real gamma;

  template <class Rois, class Offsets>
  STRIDA_HOST_DEVICE Real forward(const dims<4>& at, const Rois& rois,
                                  const Offsets& offsets) const {
    if (at[3] == 0) return rois(at[0], 0);
    const roi_frame<Real> f = whole.frame(rois, at[0]);
    const bool is_x = at[3] % 2 == 1;
    const Real bin = is_x ? f.bin[1] : f.bin[0];
    if (at[3] > 2) return bin;
    const auto bins = static_cast<Real>(offsets.extent(is_x ? 3 : 2));
    const Real move = gamma * (bin * bins) * offsets(at[0], is_x ? 0 : 1, at[1], at[2]);
    return (is_x ? f.start[1] : f.start[0]) + move + static_cast<Real>(is_x ? at[2] : at[1]) * bin;
  }
};

/// The derivative of an upright aligner's result, as its rois move along the rows (axis 0) or the
/// columns (axis 1).
template <class Real>
struct roi_derivative_op : operator_base<schedule::tuned> {
  using real = Real;
  static constexpr const char* name = moved_bins_op<Real>::name;
  roi_align_op<Real> geometry;
  int axis;

  template <class Input, class Rois>
  STRIDA_HOST_DEVICE Real forward(const dims<4>& at, const Input& image, const Rois& rois) const {
    const roi_frame<Real> f = geometry.frame(rois, at[0]);
    if (f.samples[0] == 0 || f.samples[1] == 0) return 0;
    const Real step[2] = {f.bin[0] / static_cast<Real>(f.samples[0]),
                          f.bin[1] / static_cast<Real>(f.samples[1])};
    Real sum = 0;
    for (int32_t row = 0; row < f.samples[0]; ++row) {
      const roi_neighbours<Real, int64_t> y(f.offset(0, at[2], row, step[0]), geometry.input[2]);
      for (int32_t col = 0; col < f.samples[1] && y.inside; ++col) {
        const roi_neighbours<Real, int64_t> x(f.offset(1, at[3], col, step[1]), geometry.input[3]);
        if (!x.inside || !(axis == 0 ? y.moves : x.moves)) continue;
        const Real first = image(f.image, at[1], y.low, x.low);
        const Real right = image(f.image, at[1], y.low, x.high);
        const Real below = image(f.image, at[1], y.high, x.low);
        const Real last = image(f.image, at[1], y.high, x.high);
        sum += axis == 0 ? (1 - x.fraction) * (below - first) + x.fraction * (last - right)
                         : (1 - y.fraction) * (right - first) + y.fraction * (last - below);
      }
    }
    return sum / (static_cast<Real>(f.samples[0]) * static_cast<Real>(f.samples[1]));
  }
};

/// Its arguments are the input, the rois and the offsets.
template <class Real>
struct deform_roi_pool_op : operator_base<schedule::composite> {
  static constexpr const char* name = moved_bins_op<Real>::name;
  static constexpr bool has_adjoint = true;
  moved_bins_op<Real> moving;

  /// A NaN offset gives NaN, so that a model that has diverged shows it.
  template <class Context, class Target, class Input, class Rois, class Offsets>
  void lower(Context& context, const Target& target, Input& input, Rois& rois,
             Offsets& node) const {
    const auto offsets = materialize(context, node);
    const auto bins = bins_of(context, rois, offsets);
    const auto pooled = temporary<Real>(context, by_bin(target.out.shape()));
    run_forward(context, each_bin(), plain_destination(pooled), input, bins);
    const auto nans = temporary<Real>(context, offsets.slice(1, 0, 1).shape());
    const auto x = offsets.slice(1, 0, 1);
    const auto y = offsets.slice(1, 1, 2);
    evaluate(context, nans, cast<Real>(where(x != x, x, where(y != y, y, 0))));
    evaluate(context, target.out,
             substitute(target.epilogue, by_roi(pooled, target.out.shape()) + nans));
  }

  template <class Context, class Upstream, class Targets, class Input, class Rois, class Offsets>
  void lower_adjoint(Context& context, const dims<4>& shape, const Upstream& upstream,
                     const Targets& targets, Input& input, Rois& rois, Offsets& offsets) const {
    const auto bins = bins_of(context, rois, offsets);
    const auto d_out = temporary<Real>(context, by_bin(shape));
    evaluate(context, by_roi(d_out, shape), upstream);
    if constexpr (wanted<decltype(item<2>(targets))>) {
      const auto image = materialize(context, input);
      const auto derivatives = temporary<Real>(context, d_out.shape());
      const auto d_offsets = temporary<Real>(context, offsets.shape());
      for (int axis = 0; axis < 2; ++axis) {
        run_forward(context, roi_derivative_op<Real>{{}, each_bin(), axis},
                    plain_destination(derivatives), image, bins);
        const auto sums = d_offsets.slice(1, 1 - axis, 2 - axis);
        reduce_into(context, sum_reducer<Real>{}, plain_destination(sums),
                    by_roi(derivatives, shape) * by_roi(d_out, shape), shape);
        const auto sizes = by_roi(bins.slice(1, 4 - axis, 5 - axis), sums.shape());
        const Real factor = moving.gamma * static_cast<Real>(shape[2 + axis]);
        // A roi that is not finite has no samples, and no size either.
        evaluate(context, sums, where(sums == Real{}, Real{}, sums * sizes * factor));
      }
      deposit(context, item<2>(targets), to_node(d_offsets));
    }
    if constexpr (wanted<decltype(item<0>(targets))>)
      run_adjoint(context, each_bin(), d_out.shape(), to_node(d_out),
                  make_pack(item<0>(targets), no_gradient{}), input, bins);
  }

 private:
  roi_align_op<Real> each_bin() const {
    return {{},
            name,
            roi_kind::placed,
            {{1, 1}, 1, moving.whole.options.sampling_ratio, true},
            moving.whole.input};
  }

  static dims<4> by_bin(const dims<4>& out) { return {out[0] * out[2] * out[3], out[1], 1, 1}; }

  /// An array with a row for each bin, in the result's order of axes.
  template <class T, int Rank, class Space>
  static view<T, 4, Space> by_roi(const view<T, Rank, Space>& rows, const dims<4>& out) {
    const int64_t pitch = rows.stride(0);
    return {{}, rows.data(), out, {out[2] * out[3] * pitch, 1, out[3] * pitch, pitch}};
  }

  template <class Context, class Rois, class Offsets>
  auto bins_of(Context& context, Rois& rois, Offsets& offsets) const {
    const dims<4> shape = offsets.shape();
    const auto bins = temporary<Real>(context, dims<4>{shape[0], shape[2], shape[3], 5});
    run_forward(context, moving, plain_destination(bins), rois, offsets);
    return dense_view<typename Context::space, const Real>(bins.data(),
                                                           dims<2>{bins.size() / 5, 5});
  }
};

}  // namespace detail

/// The aligned `roi_align` of `input` (N, C, H, W) over `rois` (K, 5), where bin (i, j) of roi k
/// moves by gamma times the roi's width times `offsets`(k, 0, i, j), and likewise down by its
/// height and (k, 1, i, j). The result is (K, C, Gh, Gw). The input and the offsets have gradients.
template <detail::expression Input, detail::expression Rois, detail::expression Offsets>
auto deform_roi_pool(Input&& input, Rois&& rois, Offsets&& offsets,
                     const deform_roi_pool_options& options = {}) {
  static_assert(detail::rank_of<Offsets> == 4,
                "strida::deform_roi_pool: the offsets must be (K, 2, Gh, Gw)");
  using real = detail::real_t<Input, Rois, Offsets>;
  constexpr const char* name = detail::deform_roi_pool_op<real>::name;
  const auto moves = detail::to_node_of_rank<4>(std::forward<Offsets>(offsets));
  const roi_align_rotated_options aligning{
      {moves.shape()[2], moves.shape()[3]}, options.spatial_scale, options.sampling_ratio, true};
  const auto unmoved =
      detail::make_roi_align(name, detail::roi_kind::upright, std::forward<Input>(input),
                             std::forward<Rois>(rois), aligning);
  const dims<4> shape = unmoved.shape();
  detail::check_same_shape(name, "offsets", moves.shape(),
                           dims<4>{shape[0], 2, shape[2], shape[3]});
  detail::check_shape(name, "offsets", dims<4>{shape[0], 5, shape[2], shape[3]});
  if (!detail::is_finite(options.gamma))
    detail::fail(name, "gamma", "a finite number", options.gamma);
  const detail::roi_align_op<real> whole{
      {}, name, detail::roi_kind::upright, aligning, unmoved.op.input};
  return detail::make_operation<detail::value_t<Input>, real>(
      detail::deform_roi_pool_op<real>{{}, {{}, whole, static_cast<real>(options.gamma)}}, shape,
      detail::item<0>(unmoved.args), detail::item<1>(unmoved.args), moves);
}

}  // namespace strida
