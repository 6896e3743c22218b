#include "cases/case.hpp"
#include "reference/linear.hpp"

namespace test::cases {

template <class T>
struct take_case {
  static void run(call& c) {
    c.both_ways(strida::take(c.marked<2, T>(0), c.in<1, std::int64_t>(1)));
  }

  static problem drawn(draw& d) {
    const shape rows{d.extent(9, 9000), d.extent(9, 20)};
    const shape out{d.extent(9, 9000), rows[1]};
    array indices =
        d.multiples({out[0]}, -2, d.found.giant ? 2 : static_cast<double>(rows[0]) + 1, 1);
    if (!indices.values.empty() && d.rng.coin())
      indices(0) = d.rng.among({0x1p32, -0x1p63, 0x1p62});
    return {{differentiable(d.data(rows)), {indices, element::int64}},
            {{out}},
            run,
            [=](const arrays& in, const array& d_out) {
              const auto result =
                  reference::linear(in[0], d_out, [&](array& y, const array& x, const auto& visit) {
                    reference::for_each_index(
                        {out[0], out[1], 1, 1}, [&](index i, index c, auto...) {
                          if (in[1](i) >= 0 && in[1](i) < static_cast<double>(rows[0]))
                            visit(y(i, c), x(in[1](i), c), 1);
                        });
                  });
              return arrays{result.out, result.d_input};
            }};
  }

  /// Picks the features of the boxes that were kept, and reads no others.
  static void timed(jobs& list) {
    const shape x{fit(8'000 * batch_scale), 256};
    const index half = x[0] / 2 * x[1] * index{sizeof(T)};
    list.time("take/C256", with_atomics,
              {.inputs = {differentiable(random_values(x)),
                          random_values<std::int64_t>({x[0] / 2}, 0, x[0] - 1)},
               .outputs = {random_values({x[0] / 2, x[1]})},
               .run = run,
               .label = label_of(tuple_of(x)),
               .bytes = {2 * half, 3 * half}});
  }
};

STRIDA_CASE(take, "");

}  // namespace test::cases
