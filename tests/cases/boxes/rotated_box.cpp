#include <cmath>

#include "cases/boxes/boxes.hpp"
#include "cases/case.hpp"
#include "reference/detection.hpp"

namespace test::cases {

/// Boxes or deltas as (1, 5, N), stored field by field or box by box.
struct box_fields {
  index count;
  bool by_box;
  bool deltas;
  noise unit{};

  STRIDA_HOST_DEVICE float operator()(index i) const {
    const index field = by_box ? i % 5 : i / count;
    if (deltas) return 2 * unit(i) - 1;
    return field < 2 ? 100 * unit(i) : field < 4 ? 110 + 90 * unit(i) : 160 * unit(i) - 80;
  }
};

template <class T, bool Decodes>
struct coding_boxes {
  static constexpr other_types also{.timed = true, .drawn = true};
  using options_type = std::conditional_t<Decodes, strida::rotated_box_decode_options,
                                          strida::rotated_box_encode_options>;

  static runner calling(const options_type& options) {
    return [=](call& c) {
      if constexpr (Decodes) {
        c.both_ways(strida::rotated_box_decode(c.marked<3, T>(0), c.marked<3, T>(1), options));
      } else {
        c.both_ways(strida::rotated_box_encode(c.marked<3, T>(0), c.marked<3, T>(1), options));
      }
    };
  }

  static problem drawn(draw& d) {
    options_type options;
    reference::box_coding how{Decodes, {1, 1, 1, 1, 1}, INFINITY};
    if constexpr (Decodes)
      how.cap = options.max_log_ratio = d.option({double{INFINITY}, 0.3, -1.0}, {double{NAN}});
    const index field = d.rng.between(0, 4);
    how.k[field] = options.weight[field] = d.option({1.0F, 2.0F, -0.5F}, {0.0F, NAN, INFINITY});
    const shape anchors{d.extent(3, 3), d.agreeing(5), d.extent(21, 20000)};
    const shape other{d.agreeing(anchors[0]), anchors[1], d.agreeing(anchors[2])};
    const auto values = [&](const shape& extents, double reach) {
      return differentiable(
          d.spoiled(d.multiples(extents, -reach, reach, reach / 64), meaning::unless_huge));
    };
    return {.inputs = {values(anchors, 64), values(other, Decodes ? 1 : 64)},
            .outputs = {{anchors}},
            .run = calling(options),
            .reference =
                [=](const arrays& in, const array& d_out) {
                  const auto result = reference::code_boxes(in[0], in[1], d_out, how);
                  return arrays{result.out, where_finite(result.d_anchors),
                                where_finite(result.d_other)};
                },
            .conditioning = {8, 8, 8},
            .is_weighted = false};
  }

  static job coding(index count, bool by_box) {
    const auto boxes = [=](bool deltas) {
      return generated<T>({1, 5, count}, box_fields{count, by_box, deltas}, by_box);
    };
    return {{differentiable(boxes(false)), differentiable(boxes(Decodes))},
            {boxes(true)},
            calling({}),
            label_of(count),
            traffic::inputs_again};
  }

  static void timed(jobs& list) {
    for (const bool by_box : {false, true}) {
      list.time((Decodes ? "box_decode/" : "box_encode/") + std::to_string(batch_scale) +
                    (by_box ? "M/Nx5" : "M/5xN"),
                {.in_half = Decodes && !by_box}, coding(fit(1'000'000 * batch_scale), by_box));
    }
    list.scale(Decodes ? "box decode" : "box encode", "N",
               [](index t) { return coding(1'000'000 * t, false); });
  }
};

STRIDA_CASE_OF(rotated_box_encode, "code_boxes", coding_boxes<T, false>);
STRIDA_CASE_OF(rotated_box_decode, "code_boxes", coding_boxes<T, true>);

}  // namespace test::cases
