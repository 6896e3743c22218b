#pragma once

// A 3-D box is (x, y, z, dx, dy, dz, heading). (x, y, z) is its centre, and the heading turns +x
// toward +y, in radians.

#include <strida/expr/operator.hpp>
#include <strida/ops/boxes/nms.hpp>
#include <utility>

namespace strida {

/// The options of `circle_nms`.
struct circle_nms_options {
  /// A centre is dropped if its squared distance to a better one that was kept is at most this.
  detail::required<double> squared_distance;
  double min_score = -detail::infinity<double>;  ///< centres that score less take no part
};

namespace detail {

/// The rotated boxes (x, y, dx, dy, heading), or the upright ones that ignore the heading.
template <class Real, bool Rotated>
struct footprints_op : operator_base<schedule::generic> {
  using real = Real;
  static constexpr const char* name = "footprints";
  static constexpr int independent_axes = 1;
  static constexpr bool fuses(int) { return true; }

  STRIDA_HOST_DEVICE static dims<2> source_of(const dims<2>& at) {
    return {at[0], at[1] + at[1] / 2};
  }

  template <class Boxes>
  STRIDA_HOST_DEVICE Real forward(const dims<2>& at, const Boxes& boxes) const {
    if (Rotated) return boxes[source_of(at)];
    const Real half = boxes(at[0], 3 + at[1] % 2) / 2;
    return boxes(at[0], at[1] % 2) + (at[1] < 2 ? -half : half);
  }

  template <class Boxes, class Gradient>
    requires Rotated
  STRIDA_HOST_DEVICE void backward(const dims<2>& at, Real upstream, const Boxes&,
                                   const Gradient& gradient) const {
    gradient.add(source_of(at), upstream);
  }
};

template <bool Rotated = true, class Boxes>
auto footprints(const char* operation, const char* argument, Boxes&& boxes) {
  static_assert(rank_of<Boxes> == 2, "strida: 3-D boxes must be (N, 7)");
  const auto node = to_node_of_rank<2>(std::forward<Boxes>(boxes));
  check_boxes<centred_solids>(operation, argument, node.shape());
  return make_operation<value_t<Boxes>, real_t<Boxes>>(
      footprints_op<real_t<Boxes>, Rotated>{}, dims<2>{node.shape()[0], Rotated ? 5 : 4}, node);
}

template <int Rank, class First, class Second>
auto footprint_overlap(const char* name, rotated_boxes::over whole, First&& first,
                       Second&& second) {
  return make_box_iou<Rank>(name, rotated_boxes{.whole = whole},
                            footprints(name, "boxes1", std::forward<First>(first)),
                            footprints(name, "boxes2", std::forward<Second>(second)));
}

inline box_centres centres_within(const circle_nms_options& options) {
  const double limit = options.squared_distance;
  if (is_nan(limit) || limit < 0) fail("circle_nms", "squared_distance", "at least 0", limit);
  return {limit};
}

}  // namespace detail

/// The intersection over union of the volume of each of `boxes1` (N, 7) with that of each of
/// `boxes2` (M, 7). The result is (N, M), and has no gradient.
template <detail::expression First, detail::expression Second>
auto box_iou3d(First&& boxes1, Second&& boxes2) {
  return detail::make_box_iou<2>("box_iou3d", detail::centred_solids{}, std::forward<First>(boxes1),
                                 std::forward<Second>(boxes2));
}

/// `box_iou3d` of each of `boxes1` (N, 7) with the same row of `boxes2` (N, 7). The result is (N),
/// with gradients and NaN as in `paired_box_iou_rotated`.
template <detail::expression First, detail::expression Second>
auto paired_box_iou3d(First&& boxes1, Second&& boxes2) {
  return detail::make_box_iou<1>("paired_box_iou3d", detail::centred_solids{},
                                 std::forward<First>(boxes1), std::forward<Second>(boxes2));
}

/// The intersection over union of the footprint of each of `boxes1` (N, 7) with that of each of
/// `boxes2` (M, 7). The result is (N, M), and has no gradient.
template <detail::expression First, detail::expression Second>
auto bev_iou(First&& boxes1, Second&& boxes2) {
  return detail::footprint_overlap<2>("bev_iou", detail::rotated_boxes::over::either,
                                      std::forward<First>(boxes1), std::forward<Second>(boxes2));
}

/// `bev_iou` of each of `boxes1` (N, 7) with the same row of `boxes2` (N, 7). The result is (N),
/// with gradients and NaN as in `paired_box_iou_rotated`.
template <detail::expression First, detail::expression Second>
auto paired_bev_iou(First&& boxes1, Second&& boxes2) {
  return detail::footprint_overlap<1>("paired_bev_iou", detail::rotated_boxes::over::either,
                                      std::forward<First>(boxes1), std::forward<Second>(boxes2));
}

/// The area that the footprint of each of `boxes1` (N, 7) shares with that of each of `boxes2` (M,
/// 7). The result is (N, M), and has no gradient.
template <detail::expression First, detail::expression Second>
auto bev_overlap(First&& boxes1, Second&& boxes2) {
  return detail::footprint_overlap<2>("bev_overlap", detail::rotated_boxes::over::nothing,
                                      std::forward<First>(boxes1), std::forward<Second>(boxes2));
}

/// `bev_overlap` of each of `boxes1` (N, 7) with the same row of `boxes2` (N, 7). The result is
/// (N), with gradients and NaN as in `paired_box_iou_rotated`.
template <detail::expression First, detail::expression Second>
auto paired_bev_overlap(First&& boxes1, Second&& boxes2) {
  return detail::footprint_overlap<1>("paired_bev_overlap", detail::rotated_boxes::over::nothing,
                                      std::forward<First>(boxes1), std::forward<Second>(boxes2));
}

/// `nms` of 3-D `boxes` (N, 7) with `scores` (N), by their `bev_iou`. It returns the int64_t rows
/// of the survivors, best first.
template <detail::executor Executor, detail::expression Boxes, detail::expression Scores>
auto nms3d(Executor& ex, const Boxes& boxes, const Scores& scores, const nms_options& options) {
  return detail::all_survivors("nms3d", ex, detail::rotated_boxes{},
                               detail::footprints("nms3d", "boxes", boxes), scores,
                               detail::no_labels{}, options);
}

/// Fills `kept` with the rows that `nms3d` returns, as far as it has room. On a GPU it neither
/// allocates nor waits.
template <detail::executor Executor, detail::expression Boxes, detail::expression Scores>
void nms3d(Executor& ex, selection<typename Executor::space>& kept, const Boxes& boxes,
           const Scores& scores, const nms_options& options) {
  detail::run_nms("nms3d", ex, kept, detail::rotated_boxes{},
                  detail::footprints("nms3d", "boxes", boxes), scores, detail::no_labels{},
                  options);
}

/// `nms3d` of `boxes` (N, 7) with `scores` (N), as if every heading were 0. It returns the int64_t
/// rows of the survivors, best first.
template <detail::executor Executor, detail::expression Boxes, detail::expression Scores>
auto nms3d_normal(Executor& ex, const Boxes& boxes, const Scores& scores,
                  const nms_options& options) {
  constexpr const char* name = "nms3d_normal";
  return detail::all_survivors(name, ex, detail::upright_boxes{},
                               detail::footprints<false>(name, "boxes", boxes), scores,
                               detail::no_labels{}, options);
}

/// Fills `kept` with the rows that `nms3d_normal` returns, as far as it has room. On a GPU it
/// neither allocates nor waits.
template <detail::executor Executor, detail::expression Boxes, detail::expression Scores>
void nms3d_normal(Executor& ex, selection<typename Executor::space>& kept, const Boxes& boxes,
                  const Scores& scores, const nms_options& options) {
  constexpr const char* name = "nms3d_normal";
  detail::run_nms(name, ex, kept, detail::upright_boxes{},
                  detail::footprints<false>(name, "boxes", boxes), scores, detail::no_labels{},
                  options);
}

/// CenterPoint's suppression of `centres` (N, 2) with `scores` (N), by their distance. It returns
/// the int64_t rows of the survivors, best first.
template <detail::executor Executor, detail::expression Centres, detail::expression Scores>
auto circle_nms(Executor& ex, const Centres& centres, const Scores& scores,
                const circle_nms_options& options) {
  return detail::all_survivors("circle_nms", ex, detail::centres_within(options), centres, scores,
                               detail::no_labels{}, {0.5, options.min_score});
}

/// Fills `kept` with the rows that `circle_nms` returns, as far as it has room. On a GPU it neither
/// allocates nor waits.
template <detail::executor Executor, detail::expression Centres, detail::expression Scores>
void circle_nms(Executor& ex, selection<typename Executor::space>& kept, const Centres& centres,
                const Scores& scores, const circle_nms_options& options) {
  detail::run_nms("circle_nms", ex, kept, detail::centres_within(options), centres, scores,
                  detail::no_labels{}, {0.5, options.min_score});
}

}  // namespace strida
