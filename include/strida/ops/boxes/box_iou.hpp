#pragma once

#include <strida/expr/operator.hpp>
#include <strida/expr/pointwise.hpp>
#include <strida/expr/views.hpp>
#include <strida/ops/boxes/iou_gradient.hpp>
#include <strida/ops/shape_rules.hpp>
#include <utility>

namespace strida {

/// What an overlap divides two boxes' common area by.
enum class overlap_mode {
  iou,  ///< the common area over that of the union
  iof,  ///< the common area over that of the first box
};

/// The options of `box_iou_rotated` and `paired_box_iou_rotated`.
struct box_iou_rotated_options {
  overlap_mode mode = overlap_mode::iou;  ///< what the common area is divided by
  bool clockwise = true;                  ///< whether the angle turns +x toward +y
};

namespace detail {

/// (..., N, M), for lists (..., N, fields) and (..., M, fields) with the same leading axes.
template <class Shape>
Shape box_iou_shape(const auto& first, const auto& second) {
  const int last = axes_of(first) - 1;
  return make_shape<Shape>(last + 1,
                           [&](int axis) { return axis < last ? first[axis] : second[last - 1]; });
}

template <class Shape>
Shape paired_box_iou_shape(const auto& first) {
  return {first[0]};
}

/// out(i, j) is the overlap of box i of the first list with box j of the second, or with `Rank` 1,
/// out(i) is that of the two boxes i.
template <class Real, class Kind, int Rank>
struct box_iou_op : operator_base<Rank == 2 ? schedule::tuned : schedule::generic> {
  using real = Real;
  static constexpr int independent_axes = Rank == 1 ? 1 : 0;
  static constexpr bool fuses_upstream = true;

  const char* name;
  Kind kind;

  template <class First, class Second>
  STRIDA_HOST_DEVICE Real forward(const dims<Rank>& at, const First& first,
                                  const Second& second) const {
    if (has_diverged(at[0], first, second)) return Real(NAN);
    Real a[Kind::fields];
    Real b[Kind::fields];
    kind.prepare(first, at[0], a);
    kind.prepare(second, at[Rank - 1], b);
    return formula::overlap(kind, a, b);
  }

  template <class First, class Second, class DFirst, class DSecond>
  STRIDA_HOST_DEVICE void backward(const dims<Rank>& at, Real upstream, const First& first,
                                   const Second& second, const DFirst& d_first,
                                   const DSecond& d_second) const {
    Real a[Kind::fields];
    Real b[Kind::fields];
    kind.prepare(first, at[0], a);
    kind.prepare(second, at[Rank - 1], b);
    Real by_a[Kind::given_fields] = {};
    Real by_b[Kind::given_fields] = {};
    const bool diverged = has_diverged(at[0], first, second);
    if (!diverged && !overlap_gradient(kind, a, b, upstream, by_a, by_b)) return;
    STRIDA_UNROLL
    for (int field = 0; field < Kind::given_fields; ++field) {
      d_first.add({at[0], field}, diverged ? Real(NAN) : by_a[field]);
      d_second.add({at[Rank - 1], field}, diverged ? Real(NAN) : by_b[field]);
    }
  }

  /// Pairs are for losses, where an overlap of 0 would hide a box that is not finite.
  template <class First, class Second>
  STRIDA_HOST_DEVICE static bool has_diverged(int64_t row, const First& first,
                                              const Second& second) {
    bool finite = true;
    if constexpr (Rank == 1) {
      STRIDA_UNROLL
      for (int field = 0; field < Kind::given_fields; ++field)
        finite = finite && is_finite(first(row, field)) && is_finite(second(row, field));
    }
    return !finite;
  }
};

template <int Rank, class Kind, class First, class Second>
auto make_box_iou(const char* name, const Kind& kind, First&& first, Second&& second) {
  static_assert(rank_of<First> == 2 && rank_of<Second> == 2,
                "strida: boxes must be (N, 4), (N, 5) if rotated, or (N, 7) in 3-D");
  static_assert(std::same_as<Kind, upright_boxes> || Rank == 1 ||
                    !(carries_gradient<node_t<First>> || carries_gradient<node_t<Second>>),
                "strida: the overlap of rotated boxes has no gradient, except in pairs");
  using real = real_t<First, Second>;
  const auto a = to_node_of_rank<2>(std::forward<First>(first));
  const auto b = to_node_of_rank<2>(std::forward<Second>(second));
  check_boxes<Kind>(name, "boxes1", a.shape());
  check_boxes<Kind>(name, "boxes2", b.shape());
  if (Rank == 1 && a.shape() != b.shape())
    fail(name, "boxes2", join("the shape of boxes1, ", a.shape()), b.shape());
  dims<Rank> shape;
  if constexpr (Rank == 1) {
    shape = paired_box_iou_shape<dims<1>>(a.shape());
  } else {
    shape = box_iou_shape<dims<2>>(a.shape(), b.shape());
  }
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
struct batched_box_iou_op : operator_base<schedule::generic> {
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
  const auto repeated = [&]<class List>(const char* argument, const List& list) {
    if (list.shape()[List::rank - 1] != 4)
      fail(op.name, argument, "shape (..., N, 4)", list.shape());
    const auto extent = [&](int axis) {
      return axis < rank - 2 ? batch[axis] : list.shape()[axis + List::rank - rank];
    };
    return strida::broadcast(list, make_shape<dims<rank>>(rank, extent));
  };
  const auto a = repeated("boxes1", first);
  const auto b = repeated("boxes2", second);
  return make_operation<promote_t<value_t<First>, value_t<Second>>, real>(
      op, box_iou_shape<dims<rank>>(a.shape(), b.shape()), a, b);
}

inline rotated_boxes rotated_kind(const char* name, const box_iou_rotated_options& options) {
  check_choice(name, "mode", options.mode, {"iou", "iof"});
  return {options.clockwise, options.mode == overlap_mode::iof ? rotated_boxes::over::first
                                                               : rotated_boxes::over::either};
}

}  // namespace detail

/// The intersection over union of each of `boxes1` (..., N, 4) with each of `boxes2` (..., M, 4). A
/// box is (x1, y1, x2, y2). The leading axes broadcast, and the result is (..., N, M). Two boxes
/// with no area give NaN.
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

/// The overlap of each of `boxes1` (N, 5) with each of `boxes2` (M, 5). A box is (cx, cy, w, h,
/// radians). The result is (N, M), is always within [0, 1], and has no gradient.
template <detail::expression First, detail::expression Second>
auto box_iou_rotated(First&& boxes1, Second&& boxes2, const box_iou_rotated_options& options = {}) {
  constexpr const char* name = "box_iou_rotated";
  return detail::make_box_iou<2>(name, detail::rotated_kind(name, options),
                                 std::forward<First>(boxes1), std::forward<Second>(boxes2));
}

/// The overlap of each of `boxes1` (N, 5) with the same row of `boxes2` (N, 5), as in
/// `box_iou_rotated`. The result is (N), and has gradients for both. A pair with a field that is
/// not finite gives NaN, in both passes.
template <detail::expression First, detail::expression Second>
auto paired_box_iou_rotated(First&& boxes1, Second&& boxes2,
                            const box_iou_rotated_options& options = {}) {
  constexpr const char* name = "paired_box_iou_rotated";
  return detail::make_box_iou<1>(name, detail::rotated_kind(name, options),
                                 std::forward<First>(boxes1), std::forward<Second>(boxes2));
}

}  // namespace strida
