#include <cmath>

#include "cases/case.hpp"
#include "cases/expressions/blocks.hpp"

namespace test::cases {

/// The mean, or the maximum and its position.
template <class T, bool Extreme>
struct reducing_axes {
  static problem drawn(draw& d) {
    const shape block = any_block(d);
    const int first = any_axis(d), second = from_front(first + d.option({1, 2}));
    const bool both = d.flag();
    const shape list = both ? shape{from_front(first), second} : shape{from_front(first)};
    shape out = block;
    for (const index axis : list) {
      index& extent = out[axis];
      d.found.invalid = d.found.invalid || (Extreme && extent == 0);
      extent = 1;
    }
    std::vector<output> outputs{{out}};
    if (Extreme) outputs.push_back({out, element::int64});
    const auto run_along = [=](call& c, const auto& along) {
      if constexpr (Extreme) {
        c.both_ways(strida::max(c.marked<3, T>(0), along, strida::keepdims));
        c.store(strida::argmax(c.in<3, T>(0), along, strida::keepdims), 1);
      } else {
        c.both_ways(strida::mean(c.marked<3, T>(0), along, strida::keepdims));
      }
    };
    return {.inputs = {differentiable(d.data(block, 0.25))},
            .outputs = outputs,
            .run =
                [=](call& c) {
                  const int one[] = {first}, two[] = {first, second};
                  both ? run_along(c, two) : run_along(c, one);
                },
            .reference =
                [=](const arrays& in, const array& d_out) {
                  const array& x = in[0];
                  if (!Extreme)
                    return arrays{mean(x, list, true),
                                  broadcast(d_out / sum(array(block, 1), list, true), block)};
                  const array most = max(x, list, true);
                  const array wins =
                      map([](double a, double b) { return a == b || std::isnan(a) ? 1.0 : 0.0; }, x,
                          most);
                  return arrays{most, reduce(x, list, true, reference::first_greatest),
                                where(wins, d_out / sum(wins, list, true), 0)};
                },
            .is_weighted = !Extreme};
  }

  static void timed(jobs& list) {
    using strida::keepdims;
    const shape x = timed_images();
    if constexpr (Extreme) {
      const shape out{x[0], 1, x[2], x[3]};
      time_expression<T>(list, "expression/max_over_channels", 1, out,
                         [](auto a, auto) { return max(a, 1, keepdims); });
      time_expression<T, std::int64_t>(list, "expression/argmax_over_channels", 1, out,
                                       [](auto a, auto) { return argmax(a, 1, keepdims); });
    } else {
      time_expression<T>(list, "expression/mean_over_pixels", 1, {1, x[1], 1, 1}, [](auto a, auto) {
        return mean(a, {0, 2, 3}, keepdims);
      });
      time_expression<T>(list, "expression/mean_abs_difference", 2, {1, 1, 1, 1},
                         [](auto a, auto b) {
                           return mean(abs(a - b), {0, 1, 2, 3}, keepdims);
                         });
    }
    if constexpr (!Extreme && !on_gpu) {
      list.scale("mean of each channel", "H", [](index t) {
        return job{
            {differentiable(random_values(timed_images(t)))}, {random_values({64})}, [](call& c) {
              c.both_ways(strida::mean(c.marked<4, T>(0), {0, 2, 3}));
            }};
      });
    }
  }
};

STRIDA_CASE_OF(mean, "", reducing_axes<T, false>);
STRIDA_CASE_OF(max_and_argmax, "", reducing_axes<T, true>);

}  // namespace test::cases
