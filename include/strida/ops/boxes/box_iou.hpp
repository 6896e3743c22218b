#pragma once

#include <cmath>
#include <strida/expr/custom.hpp>
#include <strida/expr/views.hpp>
#include <strida/ops/angle.hpp>
#include <strida/ops/checks.hpp>
#include <utility>

namespace strida {

enum class overlap_mode {
  iou,  ///< the common area over that of the union
  iof,  ///< the common area over that of the first box
};

struct box_iou_rotated_options {
  overlap_mode mode = overlap_mode::iou;
  bool clockwise = true;  ///< whether the angle turns +x toward +y
};

namespace detail {

/// (x1, y1, x2, y2), prepared with the area after them.
struct upright_boxes {
  static constexpr int given_fields = 4;
  static constexpr int fields = 5;

  template <class Real, class Boxes>
  STRIDA_HOST_DEVICE void prepare(const Boxes& boxes, int64_t row, Real (&box)[fields]) const {
    STRIDA_UNROLL
    for (int field = 0; field < 4; ++field) box[field] = boxes(row, field);
    box[4] = (box[2] - box[0]) * (box[3] - box[1]);
  }
};

/// (cx, cy, w, h, radians), prepared as (cx, cy, w / 2, h / 2, cosine, sine, radius).
struct rotated_boxes {
  static constexpr int given_fields = 5;
  static constexpr int fields = 7;

  bool clockwise = true;
  bool over_first = false;

  template <class Real, class Boxes>
  STRIDA_HOST_DEVICE void prepare(const Boxes& boxes, int64_t row, Real (&box)[fields]) const {
    STRIDA_UNROLL
    for (int axis = 0; axis < 2; ++axis) {
      box[axis] = boxes(row, axis);
      box[2 + axis] = formula::greater(Real(boxes(row, 2 + axis)), Real{}) / 2;
    }
    const turn<Real> angle(boxes(row, 4));
    box[4] = angle.cosine;
    box[5] = clockwise ? angle.sine : -angle.sine;
    box[6] = std::sqrt(box[2] * box[2] + box[3] * box[3]);
  }
};

namespace formula {
#include <strida/ops/boxes/overlap.inl>
}

template <class Kind, int Rank>
void check_boxes(const char* operation, const char* argument, const dims<Rank>& shape) {
  if (shape[1] != Kind::given_fields)
    fail(operation, argument, join("shape (N, ", Kind::given_fields, ")"), shape);
}

/// out(i, j) is the overlap of box i of the first list with box j of the second, or with `Rank` 1,
/// out(i) is that of the two boxes i.
template <class Real, class Kind, int Rank>
struct box_iou_op : std::conditional_t<Rank == 2, tuned_operator, generic_operator> {
  using real = Real;

  const char* name;
  Kind kind;

  template <class First, class Second>
  STRIDA_HOST_DEVICE Real forward(const dims<Rank>& at, const First& first,
                                  const Second& second) const {
    Real a[Kind::fields];
    Real b[Kind::fields];
    kind.prepare(first, at[0], a);
    kind.prepare(second, at[Rank - 1], b);
    return formula::overlap(kind, a, b);
  }

  /// For upright boxes.
  template <class First, class Second, class DFirst, class DSecond>
  STRIDA_HOST_DEVICE void backward(const dims<Rank>& at, Real upstream, const First& first,
                                   const Second& second, const DFirst& d_first,
                                   const DSecond& d_second) const {
    Real a[5];
    Real b[5];
    kind.prepare(first, at[0], a);
    kind.prepare(second, at[1], b);
    Real side[2];
    STRIDA_UNROLL
    for (int axis = 0; axis < 2; ++axis)
      side[axis] = formula::lesser(a[axis + 2], b[axis + 2]) - formula::greater(a[axis], b[axis]);
    if (side[0] < 0 || side[1] < 0) return;
    const Real common = side[0] * side[1];
    const Real either = a[4] + b[4] - common;
    const Real by_area = -upstream * common / (either * either);
    const Real by_common = upstream / either - by_area;
    STRIDA_UNROLL
    for (int field = 0; field < 4; ++field) {
      const int other = 1 - field % 2;
      const Real sign = field < 2 ? -1 : 1;
      // The edge of the common area is that of the inner box, and tied edges share it.
      const Real share = a[field] == b[field]               ? Real{0.5}
                         : sign * (a[field] - b[field]) < 0 ? 1
                                                            : 0;
      d_first.add({at[0], field},
                  sign * (by_common * side[other] * share + by_area * (a[other + 2] - a[other])));
      d_second.add({at[1], field}, sign * (by_common * side[other] * (1 - share) +
                                           by_area * (b[other + 2] - b[other])));
    }
  }
};

template <int Rank, class Kind, class First, class Second>
auto make_box_iou(const char* name, const Kind& kind, First&& first, Second&& second) {
  static_assert(rank_of<First> == 2 && rank_of<Second> == 2,
                "strida: boxes must be (N, 4), or (N, 5) if rotated");
  static_assert(std::same_as<Kind, upright_boxes> ||
                    !(carries_gradient<node_t<First>> || carries_gradient<node_t<Second>>),
                "strida: the overlap of rotated boxes has no gradient");
  using real = real_t<First, Second>;
  const auto a = to_node_of_rank<2>(std::forward<First>(first));
  const auto b = to_node_of_rank<2>(std::forward<Second>(second));
  check_boxes<Kind>(name, "boxes1", a.shape());
  check_boxes<Kind>(name, "boxes2", b.shape());
  if (Rank == 1 && a.shape() != b.shape())
    fail(name, "boxes2", join("the shape of boxes1, ", a.shape()), b.shape());
  dims<Rank> shape;
  shape[0] = a.shape()[0];
  shape[Rank - 1] = b.shape()[0];
  return make_operation<promote_t<value_t<First>, value_t<Second>>, real>(
      box_iou_op<real, Kind, Rank>{{}, name, kind}, shape, a, b);
}

/// One list of boxes in a batch, or the gradient of one.
template <class Batch, int Rank>
struct list_in_batch {
  const Batch& all;
  dims<Rank> at;  // Only its leading axes count.

  STRIDA_HOST_DEVICE auto operator()(int64_t row, int64_t field) const {
    return all[position(row, field)];
  }

  template <class Real>
  STRIDA_HOST_DEVICE void add(const dims<2>& element, Real term) const {
    all.add(position(element[0], element[1]), term);
  }

  STRIDA_HOST_DEVICE dims<Rank> position(int64_t row, int64_t field) const {
    dims<Rank> element = at;
    element[Rank - 2] = row;
    element[Rank - 1] = field;
    return element;
  }
};

/// out(..., i, j), for lists that have the result's leading axes.
template <class Real, int Rank>
struct batched_box_iou_op : generic_operator {
  using real = Real;
  static constexpr const char* name = "box_iou";
  static constexpr int independent_axes = Rank - 2;

  box_iou_op<Real, upright_boxes, 2> one;

  template <class... Lists>
  STRIDA_HOST_DEVICE Real forward(const dims<Rank>& at, const Lists&... lists) const {
    return one.forward({at[Rank - 2], at[Rank - 1]}, list_in_batch<Lists, Rank>{lists, at}...);
  }

  template <class... Lists>
  STRIDA_HOST_DEVICE void backward(const dims<Rank>& at, Real upstream,
                                   const Lists&... lists) const {
    one.backward({at[Rank - 2], at[Rank - 1]}, upstream, list_in_batch<Lists, Rank>{lists, at}...);
  }
};

template <class First, class Second>
auto make_batched_box_iou(const First& first, const Second& second) {
  constexpr int rank = std::max(First::rank, Second::rank);
  using real = real_t<First, Second>;
  const batched_box_iou_op<real, rank> op{};
  const auto batch = broadcast_shapes(op.name, leading<First::rank - 2>(first.shape()),
                                      leading<Second::rank - 2>(second.shape()));
  const auto in_batch = [&](int64_t rows, int64_t cols) {
    dims<rank> shape;
    for (int axis = 0; axis < rank - 2; ++axis) shape[axis] = batch[axis];
    shape[rank - 2] = rows;
    shape[rank - 1] = cols;
    return shape;
  };
  const auto repeated = [&]<class List>(const char* argument, const List& list) {
    if (list.shape()[List::rank - 1] != 4)
      fail(op.name, argument, "shape (..., N, 4)", list.shape());
    return strida::broadcast(list, in_batch(list.shape()[List::rank - 2], 4));
  };
  const auto a = repeated("boxes1", first);
  const auto b = repeated("boxes2", second);
  return make_operation<promote_t<value_t<First>, value_t<Second>>, real>(
      op, in_batch(a.shape()[rank - 2], b.shape()[rank - 2]), a, b);
}

inline rotated_boxes rotated_kind(const char* name, const box_iou_rotated_options& options) {
  check_choice(name, "mode", options.mode, {"iou", "iof"});
  return {options.clockwise, options.mode == overlap_mode::iof};
}

}  // namespace detail

/// (N, M): the intersection over union of each of `boxes1` (N, 4) with each of `boxes2` (M, 4). A
/// box is (x1, y1, x2, y2). Further leading axes broadcast, and lead the result too.
template <detail::expression First, detail::expression Second>
auto box_iou(First&& boxes1, Second&& boxes2) {
  constexpr int ranks[] = {detail::rank_of<First>, detail::rank_of<Second>};
  if constexpr (ranks[0] >= 2 && ranks[1] >= 2 && ranks[0] + ranks[1] > 4) {
    return detail::make_batched_box_iou(detail::to_node(std::forward<First>(boxes1)),
                                        detail::to_node(std::forward<Second>(boxes2)));
  } else {
    return detail::make_box_iou<2>("box_iou", detail::upright_boxes{}, std::forward<First>(boxes1),
                                   std::forward<Second>(boxes2));
  }
}

/// The same for two lists of boxes (cx, cy, w, h, radians). The result is always within [0, 1].
template <detail::expression First, detail::expression Second>
auto box_iou_rotated(First&& boxes1, Second&& boxes2, const box_iou_rotated_options& options = {}) {
  constexpr const char* name = "box_iou_rotated";
  return detail::make_box_iou<2>(name, detail::rotated_kind(name, options),
                                 std::forward<First>(boxes1), std::forward<Second>(boxes2));
}

/// (N): only the diagonal of `box_iou_rotated`.
template <detail::expression First, detail::expression Second>
auto paired_box_iou_rotated(First&& boxes1, Second&& boxes2,
                            const box_iou_rotated_options& options = {}) {
  constexpr const char* name = "paired_box_iou_rotated";
  return detail::make_box_iou<1>(name, detail::rotated_kind(name, options),
                                 std::forward<First>(boxes1), std::forward<Second>(boxes2));
}

}  // namespace strida
