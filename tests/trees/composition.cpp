// Operators inside larger expressions, forward and backward.

#include <cmath>

#include "reference/expressions.hpp"
#include "support/checks.hpp"

namespace test::composition_cases {
namespace {

constexpr reference::sampling bilinear{0, 0, false};

TEST_CASE("composition: a normalisation on top of an operator is rounded once") {
  for_each_executor([](executor& ex) {
    random rng(1);
    for (int trial = 0; trial < 20; ++trial) {
      const index channels = rng.among({1, 3, 12});
      const array image = rounded_to<strida::half>(rng.uniform({2, channels, 9, 11}, 100, 110));
      const array grid = rng.multiples({2, 30, 21, 2}, -0.8, 0.8, 0x1p-10);
      const array mean = rounded_to<float>(rng.uniform({channels, 1, 1}, 100, 110));
      const array expected = (reference::grid_sample(image, grid) - mean) * 2;
      const placed<strida::half, 4> x(ex, image, rng);
      const placed<float, 4> half_grid(ex, grid * 0.5, rng);
      const placed<float, 3> m(ex, mean, rng);
      const placed<strida::half, 4> out(ex, blank(expected.shape), rng);
      strida::assign(ex, out.view, (strida::grid_sample(x.view, half_grid.view * 2) - m.view) * 2);
      check_close(out.read(), expected, tolerance_for<strida::half>(100));
    }
  });
}

TEST_CASE("composition: nested, repeated and broadcast operators have exact gradients") {
  executor ex;
  random rng(2);
  const array image = rng.uniform({1, 2, 3, 3}, -1, 1);
  const array flow = rng.uniform({1, 4, 4, 2}, -1, 1);
  const array d_out = rng.uniform({3, 2, 4, 4}, -1, 1);
  const placed<double, 4> gain(ex, rng.uniform({3, 1, 1, 1}, 1, 2));
  const placed<double, 4> dy(ex, d_out);
  const placed<double, 4> dx(ex, blank(image.shape));
  const placed<double, 4> df(ex, blank(flow.shape));
  const auto loss = [&](const array& image_values, const array& flow_values, bool differentiate) {
    const placed<double, 4> image_memory(ex, image_values);
    const placed<double, 4> flow_memory(ex, flow_values);
    const auto x = strida::with_grad(image_memory.view, dx.view);
    const auto warped = strida::grid_sample(strida::upsample_bicubic2d(x * x, {{5, 6}}),
                                            strida::with_grad(flow_memory.view, df.view) * 0.9);
    const auto result = warped * strida::upsample_bicubic2d(x, {{4, 4}}) * gain.view;
    if (differentiate) strida::backward(ex, result, dy.view);
    return reference::dot(values_of(ex, result), d_out);
  };
  loss(image, flow, true);
  check_finite_differences([&](const array& x) { return loss(x, flow, false); }, image, dx.read());
  check_finite_differences([&](const array& f) { return loss(image, f, false); }, flow, df.read());
}

TEST_CASE("composition: accumulation, and an upstream gradient with all strides 0") {
  for_each_executor([](executor& ex) {
    random rng(3);
    const array image = rounded_to<float>(rng.uniform({1, 5, 6, 7}, 0, 1));
    const array grid = rng.multiples({1, 4, 9, 2}, -1, 1, 0x1p-10);
    const auto expected = reference::grid_sample(image, grid, array({1, 5, 4, 9}, 3), bilinear);
    const placed<float, 4> x(ex, image);
    const placed<float, 4> g(ex, grid);
    const placed<float, 4> dx(ex, array(image.shape, 1), rng);
    const placed<float, 4> dg(ex, blank(grid.shape), rng);
    const placed<float, 1> three(ex, array({1}, 3));
    const auto warped = strida::grid_sample(strida::with_grad(x.view, dx.view, strida::accumulate),
                                            strida::with_grad(g.view, dg.view));
    strida::backward(ex, warped, three.view.broadcast({1, 5, 4, 9}));
    strida::backward(ex, warped, 3);
    check_close(dx.read(), expected.d_input * 2 + 1, tolerance_for<float>(10));
    check_close(dg.read(), expected.d_grid, tolerance_for<float>(50));
  });
}

TEST_CASE("composition: a 16-bit input used twice gets the sum") {
  for_each_executor([&](executor& ex) {
    const placed<strida::half, 1> x(ex, array({3}, {0.5, -2, 3})), dx(ex, blank({3}));
    const auto marked = strida::with_grad(x.view, dx.view);
    strida::backward(ex, marked * marked);
    check_values(dx.read(), {1, -4, 6});
  });
}

TEST_CASE("composition: backward refuses bad gradients before it writes any") {
  executor ex;
  const placed<float, 1> memory(ex, blank({8}));
  const auto part = [&](int begin) { return memory.view.slice(0, begin, begin + 2); };
  const auto x = strida::with_grad(part(0), part(2));
  check_error([&] { strida::backward(ex, x * 2, memory.view.slice(0, 4, 7)); },
              {"backward", "d_out", "(2)", "(3)"});
  check_error([&] { strida::backward(ex, x * 2, part(3)); }, {"gradient", "overlap"});
  check_error([&] { strida::backward(ex, x * strida::with_grad(part(6), part(3)), 1); },
              {"another gradient"});
  check_error(
      [&] { strida::backward(ex, x * strida::with_grad(part(0), part(2), strida::accumulate), 1); },
      {"overwrite and accumulate"});
  check_error([&] { strida::backward(ex, strida::with_grad(part(0), part(0)) * 2, 1); },
              {"overlap"});
  check_close(memory.read(), blank({8}));
}

}  // namespace
}  // namespace test::composition_cases
