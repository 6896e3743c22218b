#pragma once

// The kinds of box. Each says how a row of fields is prepared for the formulas in overlap.inl.

#include <cmath>
#include <strida/core/scalar_math.hpp>
#include <strida/ops/angle.hpp>
#include <strida/ops/checks.hpp>

namespace strida::detail {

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
  /// What the common area is divided by.
  enum class over { either, first, nothing } whole = over::either;

  template <class Real, class Boxes>
  STRIDA_HOST_DEVICE void prepare(const Boxes& boxes, int64_t row, Real (&box)[fields]) const {
    prepare_footprint(boxes(row, 0), boxes(row, 1), boxes(row, 2), boxes(row, 3), boxes(row, 4),
                      box);
  }

  template <class Given, class Real, int Fields>
  STRIDA_HOST_DEVICE void prepare_footprint(Given x, Given y, Given width, Given height,
                                            Given radians, Real (&box)[Fields]) const {
    box[0] = x;
    box[1] = y;
    box[2] = formula::greater(Real(width), Real{}) / 2;
    box[3] = formula::greater(Real(height), Real{}) / 2;
    const turn<Real> angle(radians);
    box[4] = angle.cosine;
    box[5] = clockwise ? angle.sine : -angle.sine;
    box[6] = std::sqrt(box[2] * box[2] + box[3] * box[3]);
  }
};

/// (x, y, z, dx, dy, dz, heading), prepared as its rotated footprint, then z and half the height. A
/// bottom and a top would round to one number in a thin box far from the origin.
struct centred_solids {
  static constexpr int given_fields = 7;
  static constexpr int fields = 9;

  template <class Real, class Boxes>
  STRIDA_HOST_DEVICE void prepare(const Boxes& boxes, int64_t row, Real (&box)[fields]) const {
    rotated_boxes{}.prepare_footprint(boxes(row, 0), boxes(row, 1), boxes(row, 3), boxes(row, 4),
                                      boxes(row, 6), box);
    box[7] = boxes(row, 2);
    box[8] = formula::greater(Real(boxes(row, 5)), Real{}) / 2;
  }
};

/// (x, y). Two overlap wholly if they are within reach. Prepared with its square, and its half.
struct box_centres {
  static constexpr int given_fields = 2;
  static constexpr int fields = 4;

  double squared_reach;

  template <class Real, class Boxes>
  STRIDA_HOST_DEVICE void prepare(const Boxes& boxes, int64_t row, Real (&box)[fields]) const {
    box[0] = boxes(row, 0);
    box[1] = boxes(row, 1);
    box[2] = static_cast<Real>(squared_reach);
    box[3] = std::sqrt(box[2]) / 2;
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

}  // namespace strida::detail
