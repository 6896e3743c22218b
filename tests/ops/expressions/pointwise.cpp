#include <algorithm>
#include <cmath>
#include <cstdint>

#include "reference/expressions.hpp"
#include "support/checks.hpp"

namespace test::pointwise_cases {
namespace {

std::vector<index> random_shape(random& rng) {
  std::vector<index> shape{rng.between(1, 3), rng.among({1, 2, 3, 4, 8, 21}), rng.between(1, 9),
                           rng.among({rng.between(1, 40), rng.between(100, 300)})};
  rng.shuffle(shape);
  return shape;
}

TEST_CASE_TEMPLATE("pointwise: broadcasting over random strides", T, STRIDA_FLOATING_TYPES) {
  for_each_executor([](executor& ex) {
    random rng(1);
    for (int trial = 0; trial < 100; ++trial) {
      CAPTURE(trial);
      const std::vector<index> shape = random_shape(rng);
      const auto operand = [&](int rank) {
        std::vector<index> stretched(shape.end() - rank, shape.end());
        for (index& extent : stretched) extent = rng.between(0, 2) == 0 ? 1 : extent;
        return rounded_to<T>(rng.uniform(stretched, -2, 2));
      };
      const array a = operand(4);
      const array b = operand(4);
      const array c = operand(2);
      const array expected = broadcast(a * b + sigmoid(c) - 0.5, shape);
      const placed<T, 4> pa(ex, a, rng);
      const placed<T, 4> pb(ex, b, rng);
      const placed<T, 2> pc(ex, c, rng);
      const placed<T, 4> out(ex, blank(shape), rng);
      strida::assign(ex, out.view, pa.view * pb.view + strida::sigmoid(pc.view) - 0.5);
      check_close(out.read(), expected, tolerance_for<T>(1));
    }
  });
}

TEST_CASE_TEMPLATE("pointwise: copies between any two layouts", T, std::uint8_t, strida::half,
                   float, std::int64_t) {
  for_each_executor([](executor& ex) {
    random rng(2);
    for (int trial = 0; trial < 300; ++trial) {
      CAPTURE(trial);
      const array values = rng.multiples(random_shape(rng), 0, 100, 1);
      const placed<T, 4> from(ex, values, rng);
      const placed<T, 4> to(ex, blank(values.shape), rng);
      strida::assign(ex, to.view, from.view);
      check_close(to.read(), values);
    }
  });
}

TEST_CASE_TEMPLATE("pointwise: transposing copies that span several tiles", T, std::uint8_t,
                   float) {
  for_each_executor([](executor& ex) {
    random rng(3);
    for (const index channels : {2, 3, 13, 70}) {
      CAPTURE(channels);
      const array values = rng.multiples({2, channels, 9, 37}, 0, 100, 1);
      const placed<T, 4> planes(ex, values), back(ex, blank(values.shape));
      const placed<T, 4> pixels(ex, blank(values.shape), layout::channels_last(values.shape));
      strida::assign(ex, pixels.view, planes.view);
      strida::assign(ex, back.view, pixels.view);
      check_close(pixels.read(), values);
      check_close(back.read(), values);
    }
  });
}

TEST_CASE("pointwise: every function, with its gradient") {
  random rng(3);
  const array a = rng.uniform({3, 7}, -2, 2);
  const array b = rng.uniform({7}, 0.5, 2);
  const array d_out = rng.uniform({3, 7}, -1, 1);
  const auto formula = [](double x, double y) {
    return std::abs(x) / y - std::sqrt(y) * std::exp(-x) + std::log(y) * std::max(x, 0.0) +
           1 / (1 + std::exp(-x)) + std::min(x, y) - std::max(x * x, y);
  };
  const auto expected = [&](const array& x, const array& y) {
    array result(x.shape);
    for (std::size_t i = 0; i < x.values.size(); ++i)
      result.values[i] = formula(x.values[i], y.values[i % 7]);
    return result;
  };
  for_each_executor([&](executor& ex) {
    const placed<double, 1> pb(ex, b);
    const placed<double, 1> db(ex, blank(b.shape));
    const auto y = strida::with_grad(pb.view, db.view);
    const auto got = run_unary<double, 2>(ex, a, d_out, any_layouts(rng), [&](const auto& x) {
      return strida::abs(x) / y - strida::sqrt(y) * strida::exp(-x) +
             strida::log(y) * strida::relu(x) + strida::sigmoid(x) + strida::minimum(x, y) -
             strida::maximum(x * x, y);
    });
    check_close(got.out, expected(a, b), tolerance_for<double>(10));
    check_finite_differences([&](const array& x) { return reference::dot(expected(x, b), d_out); },
                             a, got.d_input);
    check_finite_differences([&](const array& x) { return reference::dot(expected(a, x), d_out); },
                             b, db.read());
  });
}

TEST_CASE("pointwise: NaN passes through minimum, maximum and relu") {
  for_each_executor([](executor& ex) {
    const placed<float, 1> a(ex, array({3}, {NAN, 1, -1}));
    const placed<float, 1> b(ex, array({3}, {0, NAN, 0}));
    check_values(values_of(ex, strida::minimum(a.view, b.view)), {NAN, NAN, -1});
    check_values(values_of(ex, strida::maximum(a.view, b.view)), {NAN, NAN, 0});
    check_values(values_of(ex, strida::relu(a.view)), {NAN, 1, 0});
  });
}

TEST_CASE("pointwise: casts round to even and saturate") {
  for_each_executor([](executor& ex) {
    const placed<float, 1> x(ex, array({9}, {-3, 0.5, 1.5, 2.5, 254.6, 300, 3e10, NAN, 2049}));
    check_values(values_of(ex, strida::cast<std::uint8_t>(x.view)),
                 {0, 0, 2, 2, 255, 255, 255, 0, 255});
    check_values(values_of(ex, strida::cast<std::int32_t>(x.view)),
                 {-3, 0, 2, 2, 255, 300, 2147483647, 0, 2049});
    CHECK(values_of(ex, strida::cast<strida::half>(x.view) + strida::cast<double>(x.view))
              .values[8] == 2048 + 2049);
    const placed<std::uint8_t, 1> pixels(ex, array({3}, {0, 51, 255}));
    check_values(values_of(ex, pixels.view / 255.0), {0, 0.2, 1}, {1e-7});
  });
}

TEST_CASE("pointwise: an expression outlives the locals that it was built from") {
  executor ex;
  const placed<float, 1> a(ex, array({2}, {1, 2}));
  const auto square = [&] {
    const auto t = a.view + 1;
    return t * t;
  };
  check_values(values_of(ex, square()), {4, 9});
}

TEST_CASE("pointwise: an output may overlap an input only as the identical view") {
  executor ex;
  const array start({2, 2}, {1, 2, 3, 4});
  const placed<float, 2> placed_a(ex, start);
  const auto a = placed_a.view;
  check_error(
      [&] {
        strida::assign(ex, a, a.permute({1, 0}));
      },
      {"assign", "overlap", "strides (1, 2)"});
  check_error([&] { strida::assign(ex, a, a + a.select(0, 0)); }, {"overlap"});
  check_error([&] { strida::assign(ex, a.select(1, 0), a.select(1, 1)); }, {"assume_disjoint"});
  check_error(
      [&] {
        strida::assign(ex, a.select(0, 0).broadcast({2, 2}), 1);
      },
      {"distinct", "strides (0, 1)"});
  check_close(placed_a.read(), start);
  strida::assign(ex, a, a * a);
  strida::assign(ex, a.select(1, 0), a.select(1, 1), strida::aliasing::assume_disjoint);
  check_values(placed_a.read(), {4, 4, 16, 16});
}

TEST_CASE("pointwise: shape mismatches") {
  executor ex;
  const placed<float, 3> a(ex, array({4, 3, 6}));
  const placed<float, 3> b(ex, array({4, 3, 9}));
  check_error([&] { a.view - b.view; }, {"operator-", "(4, 3, 6) and (4, 3, 9)"});
  check_error([&] { strida::assign(ex, a.view, b.view); },
              {"assign", "out", "(4, 3, 9)", "(4, 3, 6)"});
  check_error([&] { strida::with_grad(a.view, b.view); },
              {"with_grad", "gradient", "(4, 3, 6)", "(4, 3, 9)"});
}

}  // namespace
}  // namespace test::pointwise_cases
