// Coding, overlaps, suppression and the forms of a box.

#include <cmath>
#include <numbers>

#include "properties/draw.hpp"
#include "reference/detection.hpp"
#include "reference/expressions.hpp"
#include "reference/linear.hpp"
#include "reference/overlap.hpp"

namespace test::properties {
namespace {

/// A dual number's slope is NaN whenever a value beside it is, so it cannot judge the kernel's.
array where_finite(array gradient) {
  for (double& value : gradient.values) value = std::isfinite(value) ? value : unspecified;
  return gradient;
}

template <bool Decodes>
problem coded(draw& d) {
  strida::rotated_box_encode_options encode;
  strida::rotated_box_decode_options decode;
  if (Decodes) decode.max_log_ratio = d.option({double{INFINITY}, 0.3, -1.0}, {double{NAN}});
  reference::box_coding how{Decodes, {1, 1, 1, 1, 1}, decode.max_log_ratio};
  const index field = d.rng.between(0, 4);
  how.k[field] = encode.weight[field] = decode.weight[field] =
      d.option({1.0F, 2.0F, -0.5F}, {0.0F, NAN, INFINITY});
  const shape anchors{d.extent(3, 3), d.agreeing(5), d.extent(21, 20000)};
  const shape other{d.agreeing(anchors[0]), anchors[1], d.agreeing(anchors[2])};
  const auto values = [&](const shape& extents, double reach) {
    return differentiable(
        d.spoiled(d.multiples(extents, -reach, reach, reach / 64), meaning::unless_huge));
  };
  return {
      .inputs = {values(anchors, 64), values(other, Decodes ? 1 : 64)},
      .outputs = {{anchors}},
      .run =
          [=](call& c) {
            if constexpr (Decodes) {
              c.both_ways(strida::rotated_box_decode(c.marked<3>(0), c.marked<3>(1), decode));
            } else {
              c.both_ways(strida::rotated_box_encode(c.marked<3>(0), c.marked<3>(1), encode));
            }
          },
      .reference =
          [=](const arrays& in, const array& d_out) {
            const auto result = reference::code_boxes(in[0], in[1], d_out, how);
            return arrays{result.out, where_finite(result.d_anchors), where_finite(result.d_other)};
          },
      .conditioning = {8, 8, 8},
      .is_weighted = false};
}

/// Upright boxes have many tied edges, and some are flat or inside out.
array boxes_of(draw& d, index count, bool rotated) {
  const double reach = d.is_large() ? 200 : 12;
  array boxes = d.multiples({count, d.agreeing(rotated ? 5 : 4)}, 0, reach, rotated ? 0x1p-10 : 1);
  for (index i = 0; i < count && !boxes.values.empty() && !d.found.invalid; ++i) {
    for (int axis = 0; axis < 2; ++axis)
      boxes(i, axis + 2) = (rotated ? 0 : boxes(i, axis)) + std::round(d.rng.uniform(-1, 12));
  }
  return d.spoiled(std::move(boxes), meaning::only_non_finite);
}

problem upright_overlap(draw& d) {
  const shape out{d.extent(9, 400), d.extent(21, 400)};
  return {.inputs = {differentiable(boxes_of(d, out[0], false)),
                     differentiable(boxes_of(d, out[1], false))},
          .outputs = {{out}},
          .run = [](call& c) { c.both_ways(strida::box_iou(c.marked<2>(0), c.marked<2>(1))); },
          .reference =
              [=](const arrays& in, const array& d_out) {
                arrays r{array(out), array(in[0].shape), array(in[1].shape)};
                reference::for_each_index(
                    {1, out[0], out[1], 4}, [&](index, index i, index j, index f) {
                      r[0](i, j) = upright_iou(in[0], i, in[1], j).value;
                      r[1](i, f) += d_out(i, j) * upright_iou(in[0], i, in[1], j, f).slope;
                      r[2](j, f) += d_out(i, j) * upright_iou(in[1], j, in[0], i, f).slope;
                    });
                return arrays{r[0], where_finite(r[1]), where_finite(r[2])};
              },
          .conditioning = {1, spread({out[1]}), spread({out[0]})},
          .is_weighted = false};
}

bool is_finite_row(const array& boxes, index row) {
  return std::all_of(&boxes(row, 0), &boxes(row, 0) + boxes.shape[1],
                     [](double value) { return std::isfinite(value); });
}

template <bool Paired>
problem rotated_overlap(draw& d) {
  const strida::box_iou_rotated_options options{d.choice<strida::overlap_mode>(2), d.flag()};
  const index rows = d.extent(9, Paired ? 50000 : 400);
  const index cols = Paired ? d.agreeing(rows) : d.extent(21, 400);
  const shape out = Paired ? shape{rows} : shape{rows, cols};
  const array first = boxes_of(d, rows, true), second = boxes_of(d, cols, true);
  // A huge field is infinite in half.
  const auto is_finite = [](double value) {
    return std::isfinite(static_cast<double>(static_cast<real>(value)));
  };
  const bool bounded = !Paired || (std::ranges::all_of(first.values, is_finite) &&
                                   std::ranges::all_of(second.values, is_finite));
  return {.inputs = {{first}, {second}},
          .outputs = {{out}},
          .run =
              [=](call& c) {
                if constexpr (Paired) {
                  strida::assign(c.ex, c.out<1>(),
                                 strida::paired_box_iou_rotated(c.in<2>(0), c.in<2>(1), options));
                } else {
                  strida::assign(c.ex, c.out<2>(),
                                 strida::box_iou_rotated(c.in<2>(0), c.in<2>(1), options));
                }
              },
          .reference =
              [=](const arrays& in, const array&) {
                const array turn({5}, {1, 1, 1, 1, options.clockwise ? 1.0 : -1.0});
                const array a = in[0] * turn, b = in[1] * turn;
                return arrays{reference::tabulate(out, [&](const shape& at) {
                  if (!is_finite_row(a, at[0]) || !is_finite_row(b, at.back()))
                    return Paired ? double{NAN} : unspecified;
                  return reference::iou(corners_of(a, at[0]), corners_of(b, at.back()),
                                        options.mode == strida::overlap_mode::iof);
                })};
              },
          .conditioning = {2},
          .is_weighted = false,
          .least = bounded ? 0 : -double{INFINITY},
          .most = 1};
}

/// Gives the rows, their count and the overflow, from either form of the call.
template <bool Rotated>
problem suppressed(draw& d) {
  const strida::nms_options options{
      d.option({Rotated ? 0.01 : 0.0, 0.25, 0.3137, 0.5, 1.0}, {-0.1, 1.5, double{NAN}}),
      d.option({-double{INFINITY}, 0.0, double{INFINITY}}, {double{NAN}})};
  const bool by_class = d.flag();
  const bool fixed = d.flag();
  // The reference takes time in the square of the count.
  const index count = d.is_wide() ? 9 : d.extent(Rotated ? 8 : 20, 4000);
  const index room = d.found.giant ? 1 : fixed ? d.rng.between(0, count + 1) : count;
  const array boxes = boxes_of(d, count, Rotated);
  for (index i = 0; Rotated && i < std::ssize(boxes.values) / boxes.shape[1]; ++i)
    d.found.vague = d.found.vague || !is_finite_row(boxes, i);
  const auto suppress = [=](call& c, auto&... kept) {
    const auto b = c.in<2>(0);
    const auto s = c.in<1>(1);
    const auto labels = c.in<1, std::int32_t>(2);
    if constexpr (Rotated) {
      return by_class ? strida::batched_nms_rotated(c.ex, kept..., b, s, labels, options)
                      : strida::nms_rotated(c.ex, kept..., b, s, options);
    } else {
      return by_class ? strida::batched_nms(c.ex, kept..., b, s, labels, options)
                      : strida::nms(c.ex, kept..., b, s, options);
    }
  };
  return {
      .inputs = {{boxes, element::floating},
                 {d.data({d.agreeing(count)}, 0x1p-3), element::floating, false, true},
                 {d.multiples({by_class ? d.agreeing(count) : count}, -1, 1, 1), element::int32}},
      .outputs = {{{room}, element::int64}, {{}, element::int32}, {{}, element::int32}},
      .run =
          [=](call& c) {
            const auto rows = c.out<1, std::int64_t>();
            if (fixed) {
              auto& kept = c.once([&] { return strida::selection(c.ex, room); });
              suppress(c, kept);
              strida::assign(c.ex, rows, kept.indices());
              strida::assign(c.ex, c.out<0, std::int32_t>(1), kept.count());
              return strida::assign(c.ex, c.out<0, std::int32_t>(2), kept.overflow());
            }
            const auto kept = suppress(c);
            strida::assign(c.ex, rows, -1);
            strida::assign(c.ex, rows.slice(0, 0, kept.size()), kept);
            strida::assign(c.ex, c.out<0, std::int32_t>(1), kept.size());
            strida::assign(c.ex, c.out<0, std::int32_t>(2), 0);
            c.ex.synchronize();
          },
      .reference =
          [=](const arrays& in, const array&) {
            const auto survivors = [&](double margin) {
              return reference::nms(in[0], in[1], by_class ? in[2] : array({count}),
                                    options.iou_threshold + margin, options.min_score);
            };
            std::vector<double> kept = survivors(0);
            if (Rotated && survivors(-1e-5) != survivors(1e-5))
              return arrays{array({room}, unspecified), array({}, unspecified),
                            array({}, unspecified)};
            const index found = std::ssize(kept);
            kept.resize(room, -1);
            return arrays{array({room}, kept),
                          array({}, static_cast<double>(std::min(found, room))),
                          array({}, found > room ? 1.0 : 0.0)};
          },
      .allocates = !fixed};
}

template <bool ToCentres>
problem reformed(draw& d) {
  const int axis = d.option({0, 1, -1}, {-3, 2});
  shape extents(2, d.extent(21, 30000));
  extents[axis == 0 ? 0 : 1] = d.agreeing(5);
  return {{differentiable(d.data(extents))},
          {{extents}},
          [=](call& c) {
            c.both_ways(ToCentres ? strida::corners_to_centres(c.marked<2>(0), axis)
                                  : strida::centres_to_corners(c.marked<2>(0), axis));
          },
          [=](const arrays& in, const array& d_out) {
            constexpr double degree = std::numbers::pi / 180;
            const auto result =
                reference::linear(in[0], d_out, [&](array& out, const array& x, const auto& visit) {
                  for (index box = 0; box < extents[axis == 0 ? 1 : 0]; ++box) {
                    const auto term = [&](int to, int from, double weight) {
                      visit(axis == 0 ? out(to, box) : out(box, to),
                            axis == 0 ? x(from, box) : x(box, from), weight);
                    };
                    for (int low = 0; low < 2; ++low) {
                      term(low, low, ToCentres ? 0.5 : 1);
                      term(low, low + 2, ToCentres ? 0.5 : -0.5);
                      term(low + 2, low, ToCentres ? -1 : 1);
                      term(low + 2, low + 2, ToCentres ? 1 : 0.5);
                    }
                    term(4, 4, ToCentres ? degree : 1 / degree);
                  }
                });
            return arrays{result.out, result.d_input};
          }};
}

problem taken(draw& d) {
  const shape rows{d.extent(9, 9000), d.extent(9, 20)};
  const shape out{d.extent(9, 9000), rows[1]};
  array indices =
      d.multiples({out[0]}, -2, d.found.giant ? 2 : static_cast<double>(rows[0]) + 1, 1);
  if (!indices.values.empty() && d.rng.coin()) indices(0) = d.rng.among({0x1p32, -0x1p63, 0x1p62});
  return {{differentiable(d.data(rows)), {indices, element::int64}},
          {{out}},
          [](call& c) { c.both_ways(strida::take(c.marked<2>(0), c.in<1, std::int64_t>(1))); },
          [=](const arrays& in, const array& d_out) {
            const auto result =
                reference::linear(in[0], d_out, [&](array& y, const array& x, const auto& visit) {
                  reference::for_each_index({out[0], out[1], 1, 1}, [&](index i, index c, auto...) {
                    if (in[1](i) >= 0 && in[1](i) < static_cast<double>(rows[0]))
                      visit(y(i, c), x(in[1](i), c), 1);
                  });
                });
            return arrays{result.out, result.d_input};
          }};
}

}  // namespace

std::vector<generator> box_generators() {
  return {{"rotated_box_encode", coded<false>},
          {"rotated_box_decode", coded<true>},
          {"box_iou", upright_overlap},
          {"box_iou_rotated", rotated_overlap<false>},
          {"paired_box_iou_rotated", rotated_overlap<true>},
          {"nms", suppressed<false>},
          {"nms_rotated", suppressed<true>},
          {"corners_to_centres", reformed<true>},
          {"centres_to_corners", reformed<false>},
          {"take", taken}};
}

}  // namespace test::properties
