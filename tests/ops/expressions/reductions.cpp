#include <cmath>
#include <cstdint>

#include "reference/expressions.hpp"
#include "support/checks.hpp"

namespace test::reductions_cases {
namespace {

using strida::keepdims;

TEST_CASE("reductions: every set of axes, over random shapes and strides") {
  for_each_executor([](executor& ex) {
    random rng(1);
    for (int trial = 0; trial < 90; ++trial) {
      CAPTURE(trial);
      std::vector<index> shape{rng.between(1, 3), rng.among({1, 2, 3, 8, 37}),
                               rng.among({5, 70, 130, trial % 9 == 0 ? 5000 : 1})};
      rng.shuffle(shape);
      const array x = rng.multiples(shape, -9, 9, 1);  // with many ties
      const placed<float, 3> px(ex, x, rng);
      const auto check = [&]<int Count>(const int(&axes)[Count]) {
        const reference::position list(axes, axes + Count);
        check_close(values_of(ex, strida::sum(px.view, axes, keepdims)),
                    reference::sum(x, list, true));
        check_close(values_of(ex, strida::min(px.view, axes, keepdims)),
                    reference::min(x, list, true));
        check_close(values_of(ex, strida::argmax(px.view, axes, keepdims)),
                    reduce(x, list, true, reference::first_greatest));
      };
      check({trial % 3});
      check({trial % 3, (trial + 1) % 3});
      check({2, 0, 1});
    }
  });
}

TEST_CASE("reductions: a long float sum is accurate, and has the same bits however it is divided" *
          large()) {
  random rng(2);
  const array x = rounded_to<float>(rng.uniform({emulated ? 100'003 : 1'000'003, 3}, 0.1, 0.2));
  const array columns = reference::sum(x, {0});
  check_deterministic([&](executor& ex) {
    const placed<float, 2> px(ex, x);
    std::vector<array> sums{values_of(ex, strida::sum(px.view)),
                            values_of(ex, strida::sum(px.view, 0))};
    check_close(sums[0], reference::sum(columns), {0, 0x1p-24});
    check_close(sums[1], columns, {0, 0x1p-24});
    return sums;
  });
}

TEST_CASE("reductions: types") {
  for_each_executor([](executor& ex) {
    const placed<std::uint8_t, 2> pixels(ex, array({300, 2}, 255));
    static_assert(std::is_same_v<decltype(strida::sum(pixels.view))::value_type, std::int64_t>);
    check_values(values_of(ex, strida::sum(pixels.view, 0)), {76500, 76500});
    check_values(values_of(ex, strida::mean(pixels.view > 3)), {1});
    check_values(values_of(ex, strida::max(pixels.view)), {255});
    // The sum would overflow a half.
    const placed<strida::half, 1> large(ex, array({100}, 60000));
    check_values(values_of(ex, strida::mean(large.view)), {60000});
  });
}

TEST_CASE("reductions: NaN wins, and infinities are values like any other") {
  for_each_executor([](executor& ex) {
    array x({3, 40}, -INFINITY);
    x(1, 33) = x(1, 35) = x(2, 35) = NAN;
    x(1, 2) = x(2, 39) = 5;
    const placed<float, 2> px(ex, x);
    check_values(values_of(ex, strida::max(px.view, 1)), {-INFINITY, NAN, NAN});
    check_values(values_of(ex, strida::argmax(px.view, 1)), {0, 33, 35});
    check_values(values_of(ex, strida::argmin(px.view.slice(1, 34, 40), 0)), {0, 1, 0, 0, 0, 0});
  });
}

TEST_CASE("reductions: tied maxima share the gradient") {
  executor ex;
  const placed<float, 1> x(ex, array({4}, {1, 2, 2, 0})), dx(ex, blank({4}));
  strida::backward(ex, strida::max(strida::with_grad(x.view, dx.view)));
  check_values(dx.read(), {0, 0.5, 0.5, 0});
}

TEST_CASE("reductions: empty inputs and bad axes") {
  executor ex;
  const placed<float, 2> empty(ex, array({2, 0}));
  check_values(values_of(ex, strida::sum(empty.view, 1)), {0, 0});
  check_values(values_of(ex, strida::mean(empty.view, 1)), {NAN, NAN});
  CHECK(values_of(ex, strida::max(empty.view, 0)).shape == std::vector<index>{0});
  check_error([&] { strida::max(empty.view, 1); }, {"max", "at least one element", "(2, 0)"});
  check_error([&] { strida::sum(empty.view, 2); }, {"sum", "axis < 2"});
  check_error([&] { strida::sum(empty.view, {1, 1}); }, {"sum", "1 twice"});
}

}  // namespace
}  // namespace test::reductions_cases
