#include "cases/case.hpp"
#include "reference/products.hpp"

namespace test::cases {

template <class T>
struct matmul_case {
  static constexpr other_types also{.timed = true, .on_matrix_unit = true};

  static void run(call& c) { c.both_ways(strida::matmul(c.marked<3, T>(0), c.marked<3, T>(1))); }

  static problem drawn(draw& d) {
    const index batch = d.extent(3, 3);
    // A large problem has either many blocks or long sums.
    const bool long_sums = d.flag();
    const shape out{batch, d.extent(70, long_sums ? 9 : 300), d.extent(70, long_sums ? 20 : 90)};
    const index depth = d.extent(40, long_sums ? 4000 : 20);
    const int shared = d.option({0, 1, 2});
    return {
        .inputs = {differentiable(d.data({shared == 1 ? 1 : batch, out[1], depth})),
                   differentiable(d.data({shared == 2 ? 1 : batch, d.agreeing(depth), out[2]}))},
        .outputs = {{out}},
        .run = run,
        .reference =
            [](const arrays& in, const array& d_out) {
              const auto result = reference::matmul(in[0], in[1], d_out);
              return arrays{result.out, result.d_a, result.d_b};
            },
        .conditioning = {spread({depth}), spread({batch, out[2]}), spread({batch, out[1]})}};
  }

  static job product(const shape& a, const shape& b) {
    return {{differentiable(random_values<T>(a)), differentiable(random_values<T>(b))},
            {random_values<T>({std::max(a[0], b[0]), a[1], b[2]})},
            run,
            label_of(tuple_of({a[1], a[2], b[2]}))};
  }

  static void timed(jobs& list) {
    list.time("matmul/pillars", {}, product(fit({1, 384000, 10}), fit({1, 10, 64})));
    list.time("matmul/masks", {}, product(fit({1, 100, 32}), fit({1, 32, 25600})));
    const shape square = fit({1, on_gpu ? 4096 : 512, on_gpu ? 4096 : 512});
    list.time("matmul/square", {.in_half = true}, product(square, square));
    list.scale("matmul 10 x 64", "rows", [](index t) {
      return product({1, 384000 * t, 10}, {1, 10, 64});
    });
    list.scale("matmul by a shared 256 x 256", "batches", [](index t) {
      return product({200 * t, 8, 256}, {1, 256, 256});
    });
    list.scale("matmul of a shared 256 x 256", "batches", [](index t) {
      return product({1, 256, 256}, {200 * t, 256, 8});
    });
  }
};

STRIDA_CASE(matmul, "matmul");

}  // namespace test::cases
