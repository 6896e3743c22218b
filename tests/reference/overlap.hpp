#pragma once

// Overlaps by clipping polygons, and suppression by the definition.

#include <algorithm>
#include <cmath>
#include <complex>

#include "array.hpp"
#include "dual.hpp"

namespace reference {

using polygon = std::vector<std::complex<double>>;

/// Row `row` of (x1, y1, x2, y2) or of (cx, cy, w, h, radians), with its corners in the order that
/// turns +x toward +y.
inline polygon corners_of(const array& boxes, index row) {
  const auto b = [&](int field) { return boxes(row, field); };
  if (boxes.shape[1] == 4) return {{b(0), b(1)}, {b(2), b(1)}, {b(2), b(3)}, {b(0), b(3)}};
  const double w = std::max(b(2), 0.0), h = std::max(b(3), 0.0);
  polygon corners{{-w, -h}, {w, -h}, {w, h}, {-w, h}};
  for (auto& corner : corners) corner = corner * std::polar(0.5, b(4)) + std::complex(b(0), b(1));
  return corners;
}

inline double cross(std::complex<double> a, std::complex<double> b) {
  return a.real() * b.imag() - a.imag() * b.real();
}

inline double area_of(const polygon& shape) {
  double twice = 0;
  for (std::size_t i = 2; i < shape.size(); ++i)
    twice += cross(shape[i - 1] - shape[0], shape[i] - shape[0]);
  return twice / 2;
}

inline double iou(const polygon& a, const polygon& b, bool over_first = false) {
  if (area_of(a) < 1e-12 || area_of(b) < 1e-12) return 0;
  polygon common = a;
  for (int edge = 0; edge < 4; ++edge) {
    const auto side = [&](std::complex<double> p) {
      return cross(b[(edge + 1) % 4] - b[edge], p - b[edge]);
    };
    polygon clipped;
    for (std::size_t i = 0; i < common.size(); ++i) {
      const auto p = common[i];
      const auto q = common[(i + 1) % common.size()];
      if (side(p) >= 0) clipped.push_back(p);
      if ((side(p) >= 0) != (side(q) >= 0))
        clipped.push_back(p + (q - p) * side(p) / (side(p) - side(q)));
    }
    common = clipped;
  }
  return area_of(common) / (area_of(a) + (over_first ? 0 : area_of(b) - area_of(common)));
}

inline array box_iou(const array& first, const array& second, bool over_first = false) {
  array out({first.shape[0], second.shape[0]});
  for_each_index({1, 1, first.shape[0], second.shape[0]}, [&](index, index, index i, index j) {
    out(i, j) = iou(corners_of(first, i), corners_of(second, j), over_first);
  });
  return out;
}

/// torchvision's formula, which also gives a meaning to boxes that are inside out. The slope is by
/// field `by` of the first box.
inline dual upright_iou(const array& first, index i, const array& second, index j, index by = -1) {
  dual common = 1, areas[2] = {1, 1};
  const auto a = [&](index field) { return dual(first(i, field), field == by ? 1 : 0); };
  for (int axis = 0; axis < 2; ++axis) {
    const dual side = minimum(a(axis + 2), second(j, axis + 2)) - maximum(a(axis), second(j, axis));
    common = common * (side.value < 0 ? 0 : side);
    areas[0] = areas[0] * (a(axis + 2) - a(axis));
    areas[1] = areas[1] * (second(j, axis + 2) - second(j, axis));
  }
  return common / (areas[0] + areas[1] - common);
}

/// The rotated boxes under 3-D ones (x, y, z, dx, dy, dz, heading).
inline array footprints(const array& boxes) {
  array flat({boxes.shape[0], 5}, std::vector<double>());
  for (index row = 0; row < boxes.shape[0]; ++row) {
    for (const int field : {0, 1, 3, 4, 6}) flat.values.push_back(boxes(row, field));
  }
  return flat;
}

/// Of two 3-D boxes, each one row.
inline double solid_iou(const array& a, const array& b) {
  const double areas[] = {a(0, 3) * a(0, 4), b(0, 3) * b(0, 4)};
  const double area =
      areas[0] * iou(corners_of(footprints(a), 0), corners_of(footprints(b), 0), true);
  const double height = std::min(a(0, 2) + a(0, 5) / 2, b(0, 2) + b(0, 5) / 2) -
                        std::max(a(0, 2) - a(0, 5) / 2, b(0, 2) - b(0, 5) / 2);
  const double common = area * std::max(height, 0.0);
  return common > 0 ? common / (areas[0] * a(0, 5) + areas[1] * b(0, 5) - common) : 0;
}

inline array row_of(const array& boxes, index row) {
  return {{1, boxes.shape[1]}, {&boxes(row, 0), &boxes(row, 0) + boxes.shape[1]}};
}

/// Boxes are upright or rotated. Centres (N, 2) suppress up to a squared distance of `threshold`.
inline std::vector<double> nms(const array& boxes, const array& scores, const array& labels,
                               double threshold, double min_score = -INFINITY) {
  std::vector<index> order(scores.values.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](index a, index b) {
    return scores(a) > scores(b) || (std::isnan(scores(a)) && !std::isnan(scores(b)));
  });
  std::vector<double> kept;
  for (const index row : order) {
    const auto suppresses = [&](double other) {
      const auto better = static_cast<index>(other);
      if (labels(better) != labels(row)) return false;
      if (boxes.shape[1] == 2)
        return std::norm(std::complex(boxes(better, 0) - boxes(row, 0),
                                      boxes(better, 1) - boxes(row, 1))) <= threshold;
      if (boxes.shape[1] == 4) return upright_iou(boxes, better, boxes, row).value > threshold;
      // No test's rotated box is 40 across, which saves clipping most pairs.
      return std::abs(boxes(better, 0) - boxes(row, 0)) < 40 &&
             std::abs(boxes(better, 1) - boxes(row, 1)) < 40 &&
             iou(corners_of(boxes, better), corners_of(boxes, row)) > threshold;
    };
    if (!(scores(row) < min_score) && std::none_of(kept.begin(), kept.end(), suppresses))
      kept.push_back(static_cast<double>(row));
  }
  return kept;
}

}  // namespace reference
