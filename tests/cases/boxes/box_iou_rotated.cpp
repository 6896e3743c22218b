// The overlaps of rotated boxes, of 3-D ones and of their footprints: of all pairs, and row by row.

#include "cases/boxes/boxes.hpp"
#include "cases/case.hpp"
#include "reference/expressions.hpp"
#include "reference/overlap.hpp"

namespace test::cases {

enum class turned { flat, footprint, area, solid };

template <class T, turned Kind, bool Paired>
struct overlapping_turned {
  static constexpr index fields = Kind == turned::flat ? 5 : 7;

  static runner calling(const strida::box_iou_rotated_options& options) {
    return [=](call& c) {
      if constexpr (Paired) {
        const auto a = c.marked<2, T>(0), b = c.marked<2, T>(1);
        if constexpr (Kind == turned::flat)
          c.both_ways(strida::paired_box_iou_rotated(a, b, options));
        if constexpr (Kind == turned::footprint) c.both_ways(strida::paired_bev_iou(a, b));
        if constexpr (Kind == turned::area) c.both_ways(strida::paired_bev_overlap(a, b));
        if constexpr (Kind == turned::solid) c.both_ways(strida::paired_box_iou3d(a, b));
      } else {
        const auto a = c.in<2, T>(0), b = c.in<2, T>(1);
        if constexpr (Kind == turned::flat) c.store(strida::box_iou_rotated(a, b, options));
        if constexpr (Kind == turned::footprint) c.store(strida::bev_iou(a, b));
        if constexpr (Kind == turned::area) c.store(strida::bev_overlap(a, b));
        if constexpr (Kind == turned::solid) c.store(strida::box_iou3d(a, b));
      }
    };
  }

  /// Of two boxes, or NaN if a field that counts is not finite.
  static double overlap(array a, array b, const strida::box_iou_rotated_options& options) {
    if (Kind == turned::footprint || Kind == turned::area) a = footprints(a), b = footprints(b);
    if (!are_finite(a) || !are_finite(b)) return NAN;
    if (Kind == turned::solid) return solid_iou(a, b);
    if (Kind == turned::area)
      return reference::iou(corners_of(a, 0), corners_of(b, 0), true) * std::abs(a(0, 2) * a(0, 3));
    if (!options.clockwise) a(0, 4) *= -1, b(0, 4) *= -1;
    return reference::iou(corners_of(a, 0), corners_of(b, 0),
                          options.mode == strida::overlap_mode::iof);
  }

  /// The gradients are central differences, which also share a tie as the kernels do.
  static arrays of_pairs(const arrays& in, const array& d_out,
                         const strida::box_iou_rotated_options& options) {
    arrays r{array(d_out.shape), array(in[0].shape), array(in[1].shape)};
    for (index i = 0; i < d_out.shape[0]; ++i) {
      const array a = row_of(in[0], i), b = row_of(in[1], i);
      const double value = r[0](i) = overlap(a, b, options);
      const bool is_odd = !std::isfinite(value + d_out(i));
      if (value == 0 && !is_odd) continue;
      const array slopes[] = {
          finite_differences([&](const array& x) { return overlap(x, b, options); }, a),
          finite_differences([&](const array& x) { return overlap(a, x, options); }, b)};
      reference::for_each_index({2, fields, 1, 1}, [&](index which, index f, auto...) {
        r[1 + which](i, f) = is_odd ? unspecified : d_out(i) * slopes[which](0, f);
      });
    }
    return r;
  }

  static problem drawn(draw& d) {
    strida::box_iou_rotated_options options;
    if (Kind == turned::flat) options = {d.choice<strida::overlap_mode>(2), d.flag()};
    const index rows = d.extent(9, Paired ? 50000 : 400);
    const index cols = Paired ? d.agreeing(rows) : d.extent(21, 400);
    const shape out = Paired ? shape{rows} : shape{rows, cols};
    const array first = boxes_of(d, rows, fields), second = boxes_of(d, cols, fields);
    // A huge field is infinite in half.
    const bool bounded =
        Kind != turned::area &&
        (!Paired || (are_finite(rounded_to<T>(first)) && are_finite(rounded_to<T>(second))));
    const double by_differences = std::is_same_v<T, double> ? 1e7 : 8;
    return {.inputs = {{first, element::floating, Paired}, {second, element::floating, Paired}},
            .outputs = {{out}},
            .run = calling(options),
            .reference =
                [=](const arrays& in, const array& d_out) {
                  if (Paired) return of_pairs(in, d_out, options);
                  return arrays{reference::tabulate(out, [&](const shape& at) {
                    const double value =
                        overlap(row_of(in[0], at[0]), row_of(in[1], at[1]), options);
                    return std::isnan(value) ? unspecified : value;
                  })};
                },
            .conditioning = {2, by_differences, by_differences},
            .is_weighted = false,
            .least = bounded ? 0 : -double{INFINITY},
            .most = 1};
  }

  static job overlaps(const shape& pairs, float reach, float least = 10, float most = 70) {
    job all{{}, {random_values(Paired ? shape{pairs[0]} : pairs)}, calling({})};
    for (const index count : pairs) {
      all.inputs.push_back(scattered_boxes(count, fields, reach, least, most));
      all.inputs.back().has_gradient = Paired;
    }
    return all;
  }

  static void timed(jobs& list) {
    const std::string name = Kind == turned::flat    ? "box_iou_rotated"
                             : Kind == turned::solid ? "box_iou3d"
                             : Kind == turned::area  ? "bev_overlap"
                                                     : "bev_iou";
    if (Paired)
      return list.time("paired_" + name, {}, overlaps(shape(2, fit(20'000 * batch_scale)), 20));
    list.time(name + "/square", forward_only, overlaps(shape(2, fit(on_gpu ? 4000 : 1000)), 1000));
    if (Kind == turned::flat)
      list.time(name + "/anchors", forward_only, overlaps(fit({100, 12'500 * batch_scale}), 1000));
    if (Kind != turned::flat && Kind != turned::area) return;
    list.scale(name + " 700 x 700", "N", [](index t) {
      return overlaps({700 * t, 700}, 67, 2, 33);
    });
  }
};

STRIDA_CASE_OF(box_iou_rotated, "box_iou_rotated", overlapping_turned<T, turned::flat, false>);
STRIDA_CASE_OF(bev_iou, "box_iou3d", overlapping_turned<T, turned::footprint, false>);
STRIDA_CASE_OF(bev_overlap, "bev_overlap", overlapping_turned<T, turned::area, false>);
STRIDA_CASE_OF(paired_bev_overlap, "", overlapping_turned<T, turned::area, true>);
STRIDA_CASE_OF(box_iou3d, "box_iou3d", overlapping_turned<T, turned::solid, false>);
STRIDA_CASE_OF(paired_box_iou_rotated, "paired_box_iou", overlapping_turned<T, turned::flat, true>);
STRIDA_CASE_OF(paired_bev_iou, "", overlapping_turned<T, turned::footprint, true>);
STRIDA_CASE_OF(paired_box_iou3d, "paired_box_iou", overlapping_turned<T, turned::solid, true>);

}  // namespace test::cases
