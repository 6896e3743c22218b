#pragma once

// A 3-D box is (x, y, z, dx, dy, dz, heading). (x, y, z) is its centre, and the heading turns +x
// toward +y, in radians.

#include <strida/ops/boxes/nms.hpp>
#include <utility>

namespace strida {

struct circle_nms_options {
  /// A centre is dropped if its squared distance to a better one that was kept is at most this.
  detail::required<double> squared_distance;
  double min_score = -detail::infinity<double>;  ///< centres that score less take no part
};

namespace detail {

template <class Boxes>
auto checked_solids(const char* operation, const char* argument, Boxes&& boxes) {
  static_assert(rank_of<Boxes> == 2, "strida: 3-D boxes must be (N, 7)");
  auto node = to_node_of_rank<2>(std::forward<Boxes>(boxes));
  check_boxes<solid_boxes>(operation, argument, node.shape());
  return node;
}

/// The rotated boxes (x, y, dx, dy, heading), or the upright ones that ignore the heading.
template <class Real, bool Rotated>
struct footprints_op : generic_operator {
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
  const auto node = checked_solids(operation, argument, std::forward<Boxes>(boxes));
  return make_operation<value_t<Boxes>, real_t<Boxes>>(
      footprints_op<real_t<Boxes>, Rotated>{}, dims<2>{node.shape()[0], Rotated ? 5 : 4}, node);
}

inline box_centres centres_within(const circle_nms_options& options) {
  const double limit = options.squared_distance;
  if (is_nan(limit) || limit < 0) fail("circle_nms", "squared_distance", "at least 0", limit);
  return {limit};
}

}  // namespace detail

/// (N, M): the intersection over union of the volumes of `boxes1` (N, 7) and `boxes2` (M, 7).
template <detail::expression First, detail::expression Second>
auto box_iou3d(First&& boxes1, Second&& boxes2) {
  return detail::make_box_iou<2>("box_iou3d", detail::centred_solids{}, std::forward<First>(boxes1),
                                 std::forward<Second>(boxes2));
}

/// (N): only its diagonal, with a gradient and NaN as in `paired_box_iou_rotated`.
template <detail::expression First, detail::expression Second>
auto paired_box_iou3d(First&& boxes1, Second&& boxes2) {
  return detail::make_box_iou<1>("paired_box_iou3d", detail::centred_solids{},
                                 std::forward<First>(boxes1), std::forward<Second>(boxes2));
}

/// The same two for the footprints, as a bird sees them.
template <detail::expression First, detail::expression Second>
auto bev_iou(First&& boxes1, Second&& boxes2) {
  return box_iou_rotated(detail::footprints("bev_iou", "boxes1", std::forward<First>(boxes1)),
                         detail::footprints("bev_iou", "boxes2", std::forward<Second>(boxes2)));
}
template <detail::expression First, detail::expression Second>
auto paired_bev_iou(First&& boxes1, Second&& boxes2) {
  constexpr const char* name = "paired_bev_iou";
  return detail::make_box_iou<1>(name, detail::rotated_boxes{},
                                 detail::footprints(name, "boxes1", std::forward<First>(boxes1)),
                                 detail::footprints(name, "boxes2", std::forward<Second>(boxes2)));
}

// Each has the two forms of `nms`.

/// Suppresses by `bev_iou`.
template <detail::executor Executor, detail::expression Boxes, detail::expression Scores>
void nms3d(Executor& ex, selection<typename Executor::space>& kept, const Boxes& boxes,
           const Scores& scores, const nms_options& options) {
  detail::run_nms("nms3d", ex, kept, detail::rotated_boxes{},
                  detail::footprints("nms3d", "boxes", boxes), scores, detail::no_labels{},
                  options);
}
template <detail::executor Executor, detail::expression Boxes, detail::expression Scores>
auto nms3d(Executor& ex, const Boxes& boxes, const Scores& scores, const nms_options& options) {
  return detail::all_survivors("nms3d", ex, detail::rotated_boxes{},
                               detail::footprints("nms3d", "boxes", boxes), scores,
                               detail::no_labels{}, options);
}

/// The same, as if every heading were 0.
template <detail::executor Executor, detail::expression Boxes, detail::expression Scores>
void nms3d_normal(Executor& ex, selection<typename Executor::space>& kept, const Boxes& boxes,
                  const Scores& scores, const nms_options& options) {
  constexpr const char* name = "nms3d_normal";
  detail::run_nms(name, ex, kept, detail::upright_boxes{},
                  detail::footprints<false>(name, "boxes", boxes), scores, detail::no_labels{},
                  options);
}
template <detail::executor Executor, detail::expression Boxes, detail::expression Scores>
auto nms3d_normal(Executor& ex, const Boxes& boxes, const Scores& scores,
                  const nms_options& options) {
  constexpr const char* name = "nms3d_normal";
  return detail::all_survivors(name, ex, detail::upright_boxes{},
                               detail::footprints<false>(name, "boxes", boxes), scores,
                               detail::no_labels{}, options);
}

/// CenterPoint's, on `centres` (N, 2).
template <detail::executor Executor, detail::expression Centres, detail::expression Scores>
void circle_nms(Executor& ex, selection<typename Executor::space>& kept, const Centres& centres,
                const Scores& scores, const circle_nms_options& options) {
  detail::run_nms("circle_nms", ex, kept, detail::centres_within(options), centres, scores,
                  detail::no_labels{}, {0.5, options.min_score});
}
template <detail::executor Executor, detail::expression Centres, detail::expression Scores>
auto circle_nms(Executor& ex, const Centres& centres, const Scores& scores,
                const circle_nms_options& options) {
  return detail::all_survivors("circle_nms", ex, detail::centres_within(options), centres, scores,
                               detail::no_labels{}, {0.5, options.min_score});
}

}  // namespace strida
