#include "cases/case.hpp"
#include "cases/points/clouds.hpp"

namespace test::cases {

template <class T>
struct stack_indices_case {
  static runner calling(index rows, bool to_clouds) {
    return [=](call& c) {
      c.store(strida::detail::stack_indices({{}, rows, to_clouds}, c.in<2, std::int32_t>(0),
                                            c.in<1, std::int32_t>(1), c.in<1, std::int32_t>(2)));
    };
  }

  static problem drawn(draw& d) {
    const index clouds = std::max<index>(d.is_wide() ? 1 : d.extent(4, 4), d.found.giant ? -1 : 1);
    const index rows = d.extent(60, 4000);
    const shape lines{d.extent(20, 9000), d.extent(9, 32)};
    const bool to_clouds = d.flag();
    const operand counts = counts_of(d, clouds, rows),
                  asked = counts_of(d, d.agreeing(clouds), lines[0]);
    // The same points, numbered within their clouds and as rows. A search leaves a line full or
    // empty.
    array own = d.multiples(lines, 0, 0, 1), of_stack = own;
    for (index cloud = 0, first = 0, line = 0; cloud < clouds && !d.found.giant && !d.found.invalid;
         ++cloud) {
      const auto size = static_cast<index>(counts.contents(cloud));
      for (const index end = line + static_cast<index>(asked.contents(cloud)); line < end; ++line) {
        const bool is_empty = size == 0 || d.rng.between(0, 3) == 0;
        for (index k = 0; k < lines[1]; ++k) {
          own(line, k) = is_empty ? (k == 0 ? -1 : 0)
                                  : std::floor(d.rng.uniform(0, static_cast<double>(size)));
          of_stack(line, k) = is_empty ? -1 : own(line, k) + static_cast<double>(first);
        }
      }
      first += size;
    }
    if (!to_clouds && !own.values.empty() && !d.found.giant && d.has_bad_value())
      own.values[0] = d.rng.among({-2.0, static_cast<double>(rows)});
    return {.inputs = {{to_clouds ? of_stack : own, element::int32}, counts, asked},
            .outputs = {{lines, element::int32}},
            .run = calling(rows, to_clouds),
            .reference = [=](const arrays&, const array&) {
              return arrays{to_clouds ? own : of_stack};
            }};
  }

  static void timed(jobs& list) {
    const shape lines = fit({4096 * batch_scale, 32});
    const auto one = [](index count) { return random_values<std::int32_t>({1}, count, count); };
    list.time("stack_indices", {.backward = false, .type = "/int32"},
              {{random_values<std::int32_t>(lines, 0, 16383), one(16384), one(lines[0])},
               {random_values<std::int32_t>(lines)},
               calling(16384, false)});
  }
};

STRIDA_CASE(stack_indices, "stack_indices");

}  // namespace test::cases
