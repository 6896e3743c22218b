#pragma once

// Between the box coder's (x1, y1, x2, y2, degrees) and (cx, cy, w, h, radians).

#include <strida/expr/operator.hpp>
#include <strida/ops/boxes/rotated_box.hpp>
#include <utility>

namespace strida {
namespace detail {

/// A linear map of the five fields along one axis. Fields 0 and 2 mix, as do 1 and 3.
template <class Real>
struct box_form_op : operator_base<schedule::generic> {
  using real = Real;

  const char* name;
  int axis;
  Real mix[2][2];
  Real angle;

  template <int Rank, class Boxes>
  STRIDA_HOST_DEVICE Real forward(const dims<Rank>& at, const Boxes& boxes) const {
    Real sum = 0;
    for_each_term(at, [&](const dims<Rank>& from, Real weight) { sum += weight * boxes[from]; });
    return sum;
  }

  template <int Rank, class Boxes, class Gradient>
  STRIDA_HOST_DEVICE void backward(const dims<Rank>& at, Real upstream, const Boxes&,
                                   const Gradient& gradient) const {
    for_each_term(
        at, [&](const dims<Rank>& from, Real weight) { gradient.add(from, weight * upstream); });
  }

 private:
  template <int Rank, class Visit>
  STRIDA_HOST_DEVICE void for_each_term(dims<Rank> at, const Visit& visit) const {
    const int64_t field = at[axis];
    if (field == 4) return visit(at, angle);
    for (int pair = 0; pair < 2; ++pair) {
      at[axis] = field % 2 + 2 * pair;
      visit(at, mix[field / 2][pair]);
    }
  }
};

template <class Boxes, class Real>
auto make_box_form(const Boxes& boxes, box_form_op<Real> op) {
  op.axis = checked_axis(op.name, op.axis, Boxes::rank);
  if (boxes.shape()[op.axis] != 5)
    fail(op.name, "boxes", join("5 fields along axis ", op.axis), boxes.shape());
  return make_operation<typename Boxes::value_type, Real>(op, boxes.shape(), boxes);
}

}  // namespace detail

/// Turns `boxes` (x1, y1, x2, y2, degrees) into (cx, cy, w, h, radians). The five fields lie along
/// `axis`, and the result has the same shape.
template <detail::expression Boxes>
auto corners_to_centres(Boxes&& boxes, int axis = 1) {
  using real = detail::real_t<Boxes>;
  return detail::make_box_form(
      detail::to_node(std::forward<Boxes>(boxes)),
      detail::box_form_op<real>{
          {}, "corners_to_centres", axis, {{0.5, 0.5}, {-1, 1}}, real(detail::radians_per_degree)});
}

/// The inverse of `corners_to_centres`: it turns `boxes` (cx, cy, w, h, radians), with the fields
/// along `axis`, into (x1, y1, x2, y2, degrees).
template <detail::expression Boxes>
auto centres_to_corners(Boxes&& boxes, int axis = 1) {
  using real = detail::real_t<Boxes>;
  return detail::make_box_form(detail::to_node(std::forward<Boxes>(boxes)),
                               detail::box_form_op<real>{{},
                                                         "centres_to_corners",
                                                         axis,
                                                         {{1, -0.5}, {1, 0.5}},
                                                         real(1 / detail::radians_per_degree)});
}

}  // namespace strida
