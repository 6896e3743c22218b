#include "cases/case.hpp"
#include "cases/groups/indices.hpp"
#include "reference/segments.hpp"

namespace test::cases {

/// Python's scatter_max: one reduction, whose positions then give the gradient.
template <class T>
struct segment_winners_case {
  static runner calling(index rows, index count, bool least) {
    return [=](call& c) {
      const bool is_first = !c.reserved;
      auto& groups = c.once([&] { return strida::reserve_segments(c.ex, rows, count); });
      const auto positions = c.out<2, std::int64_t>(1);
      const auto picked = strida::detail::segment_pick(
          c.marked<2, T>(0), strida::view<const std::int64_t, 2, executor::space>(positions),
          groups.lists());
      if (is_first || c.wanted != pass::backward) {
        strida::update_segments(c.ex, groups, c.in<1, std::int64_t>(1));
        strida::detail::segment_winners(c.ex, c.out<2, T>(is_timing ? 0 : 2), positions,
                                        c.in<2, T>(0), groups.lists(), least);
      }
      // Only a derivative runs the pick forward.
      if (!is_timing || c.wanted == pass::backward) c.both_ways(picked);
    };
  }

  static problem drawn(draw& d) {
    const index count = d.extent(20, 3000);
    const index drawn = d.extent(70, 9000);
    const index rows = count == 0 ? 0 : drawn;
    const index channels = d.extent(19, 12);
    const bool least = d.flag();
    const shape results{count, channels};
    return {.inputs = {differentiable(d.data({d.agreeing(rows), channels}, 0.25)),
                       {indices_below(d, rows, count), element::int64}},
            .outputs = {{results}, {results, element::int64}, {results}},
            .run = calling(rows, count, least),
            .reference =
                [=](const arrays& in, const array& d_out) {
                  const auto result = reference::reduce_segments(
                      in[0], in[1], d_out,
                      least ? reference::reduction::min : reference::reduction::max);
                  return arrays{result.out, result.positions, result.out, result.d_values};
                },
            .is_weighted = false};
  }

  static void timed(jobs& list) {
    const index rows = fit(70000 * batch_scale), count = fit(16000), channels = fit(64);
    list.time("scatter/max/with_positions", {},
              {{differentiable(random_values({rows, channels})),
                uncounted(random_indices<std::int64_t>(rows, count))},
               {random_values({count, channels}), random_values<std::int64_t>({count, channels})},
               calling(rows, count, false),
               label_of(rows, channels, count, count)});
  }
};

STRIDA_CASE(segment_winners, "segment_winners segment_pick");

}  // namespace test::cases
