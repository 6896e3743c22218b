#pragma once

// overlap_gradient(kind, a, b, upstream, by_a, by_b) gives the gradient of two prepared boxes'
// overlap by their given fields, or false if they lie apart. Edges that coincide share it.

#include <strida/ops/boxes/kinds.hpp>

namespace strida::detail {

/// The share of an edge of the common part that belongs to the first box: it is the inner one's.
template <class Real>
STRIDA_HOST_DEVICE Real inner_share(Real outward, Real other) {
  return outward == other ? Real{0.5} : outward < other ? 1 : 0;
}

/// Most pairs lie apart, and for them a call would cost more than the test.
template <class Real>
STRIDA_HOST_DEVICE STRIDA_INLINE bool overlap_gradient(upright_boxes, const Real (&a)[5],
                                                       const Real (&b)[5], Real upstream,
                                                       Real (&by_a)[4], Real (&by_b)[4]) {
  Real side[2];
  STRIDA_UNROLL
  for (int axis = 0; axis < 2; ++axis)
    side[axis] = formula::lesser(a[axis + 2], b[axis + 2]) - formula::greater(a[axis], b[axis]);
  const Real areas = a[4] + b[4];
  // A NaN box lies apart from nothing: its overlap is NaN, and so is the gradient.
  if ((side[0] < 0 || side[1] < 0) && areas == areas) return false;
  const Real common = side[0] * side[1];
  const Real either = areas - common;
  const Real by_area = -upstream * (common / either) / either;
  const Real by_common = upstream / either - by_area;
  STRIDA_UNROLL
  for (int field = 0; field < 4; ++field) {
    const int other = 1 - field % 2;
    const Real sign = field < 2 ? -1 : 1;
    const Real share = inner_share(sign * a[field], sign * b[field]);
    by_a[field] = sign * (by_common * side[other] * share + by_area * (a[other + 2] - a[other]));
    by_b[field] =
        sign * (by_common * side[other] * (1 - share) + by_area * (b[other + 2] - b[other]));
  }
  return true;
}

/// The gradient of `by_common` times two footprints' common area, plus `by_own` times the area of
/// `a`, by its (x, y, width, height, radians). Each side of `a` sweeps the common area with the
/// part of it that lies in `b`.
template <class Real, int Fields>
STRIDA_HOST_DEVICE void footprint_gradient(const Real (&a)[Fields], const Real (&b)[Fields],
                                           Real by_common, Real by_own, Real (&by_a)[5]) {
  const formula::placement<Real> in_b = formula::placed_in(b, a);
  Real moved[2] = {};
  by_a[2] = 2 * a[3] * by_own;
  by_a[3] = 2 * a[2] * by_own;
  by_a[4] = 0;
  STRIDA_UNROLL
  for (int side = 0; side < 4; ++side) {
    const int axis = side % 2;
    const Real sign = side < 2 ? 1 : -1;
    const Real normal[2] = {sign * (axis == 0 ? in_b.cosine : -in_b.sine),
                            sign * (axis == 0 ? in_b.sine : in_b.cosine)};
    const Real along[2] = {-normal[1], normal[0]};
    const Real middle[2] = {in_b.x + a[2 + axis] * normal[0], in_b.y + a[2 + axis] * normal[1]};
    Real from = -a[3 - axis];
    Real to = a[3 - axis];
    Real share = 1;
    STRIDA_UNROLL
    for (int limit = 0; limit < 2; ++limit) {
      if (along[limit] == 0) {
        share *= inner_share(std::abs(middle[limit]), b[2 + limit]);
        continue;
      }
      const Real reach = along[limit] > 0 ? b[2 + limit] : -b[2 + limit];
      from = formula::greater(from, (-reach - middle[limit]) / along[limit]);
      to = formula::lesser(to, (reach - middle[limit]) / along[limit]);
    }
    if (!(to > from)) continue;
    const Real swept = by_common * share * (to - from);
    moved[axis] += sign * swept;
    by_a[2 + axis] += swept / 2;
    by_a[4] -= swept * (from + to) / 2;
  }
  by_a[0] = moved[0] * a[4] - moved[1] * a[5];
  by_a[1] = moved[0] * a[5] + moved[1] * a[4];
}

template <class Real>
STRIDA_HOST_DEVICE bool overlap_gradient(rotated_boxes kind, const Real (&a)[7], const Real (&b)[7],
                                         Real upstream, Real (&by_a)[5], Real (&by_b)[5]) {
  const Real common = formula::common_area(a, b);
  if (!(common > 0)) return false;
  const bool over_first = kind.whole == rotated_boxes::over::first;
  const bool divides = kind.whole != rotated_boxes::over::nothing;
  const Real whole = divides ? 4 * a[2] * a[3] + (over_first ? 0 : 4 * b[2] * b[3] - common) : 1;
  const Real by_whole = divides ? -upstream * (common / whole) / whole : 0;
  const Real by_other = over_first ? 0 : by_whole;
  footprint_gradient(a, b, upstream / whole - by_other, by_whole, by_a);
  footprint_gradient(b, a, upstream / whole - by_other, by_other, by_b);
  by_a[4] *= kind.clockwise ? 1 : -1;
  by_b[4] *= kind.clockwise ? 1 : -1;
  return true;
}

template <class Real>
STRIDA_HOST_DEVICE bool overlap_gradient(centred_solids, const Real (&a)[9], const Real (&b)[9],
                                         Real upstream, Real (&by_a)[7], Real (&by_b)[7]) {
  // Two flat boxes would give 0 / 0, which no comparison catches under -ffast-math.
  if (a[8] == 0 || b[8] == 0) return false;
  const Real area = formula::common_area(a, b);
  const formula::relative_heights<Real> heights = formula::heights_of(a, b);
  const Real common = area * heights.common;
  if (!(common > 0)) return false;
  const Real whole = 4 * a[2] * a[3] * heights.first + 4 * b[2] * b[3] * heights.second - common;
  const Real by_whole = -upstream * (common / whole) / whole;
  const Real by_common = upstream / whole - by_whole;
  const auto one = [&](const Real(&own)[9], const Real(&other)[9], Real height, Real(&by_own)[7]) {
    Real flat[5];
    footprint_gradient(own, other, by_common * heights.common, by_whole * height, flat);
    const Real by_end = by_common * area / heights.unit;
    const Real top = by_end * inner_share(own[8] - other[8], other[7] - own[7]);
    const Real bottom = by_end * inner_share(own[8] - other[8], own[7] - other[7]);
    by_own[0] = flat[0];
    by_own[1] = flat[1];
    by_own[2] = top - bottom;
    by_own[3] = flat[2];
    by_own[4] = flat[3];
    by_own[5] = (top + bottom) / 2 + by_whole * (4 * own[2] * own[3]) / heights.unit;
    by_own[6] = flat[4];
  };
  one(a, b, heights.first, by_a);
  one(b, a, heights.second, by_b);
  return true;
}

}  // namespace strida::detail
