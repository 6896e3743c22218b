// What is made of reductions, views and joins.

#include <cmath>

#include "reference/expressions.hpp"
#include "support/checks.hpp"

namespace test::statistics_cases {
namespace {

const array six({2, 3}, {1, 2, 6, 4, 0, 5});

template <int OutRank, class Make>
reference::unary_result run(executor& ex, const array& x, const array& d_out, const Make& make) {
  return run_unary<double, 2, OutRank>(ex, x, d_out, layout::row_major, make);
}

TEST_CASE("statistics: a product has a gradient beside zeros") {
  for_each_executor([](executor& ex) {
    const auto got = run<1>(ex, array({3, 3}, {1, 2, 6, 4, 0, 5, 0, 3, 0}), array({3}, {1, 2, 3}),
                            [](const auto& x) { return prod(x, 1); });
    check_values(got.out, {12, 0, 0});
    check_values(got.d_input, {12, 6, 2, 0, 40, 0, 0, 0, 0});
    CHECK(item(ex, prod(strida::arange(1, 21))) == 2432902008176640000);
    CHECK(item(ex, prod(strida::arange(0))) == 1);
  });
}

TEST_CASE("statistics: any, all and counts") {
  executor ex;
  const placed<float, 2> x(ex, array({3, 2}, {0, 0, 0, NAN, -1, 0.5}));
  const auto tests = [&](const auto& rows) {
    return values_of(ex, 100 * any(rows, 1) + 10 * all(rows, {1}) + count_nonzero(rows, -1));
  };
  check_values(tests(x.view), {0, 101, 112});
  check_values(tests(x.view.slice(1, 0, 0)), {10, 10, 10});
}

TEST_CASE("statistics: variances and norms") {
  for_each_executor([](executor& ex) {
    const auto got =
        run<1>(ex, six + 1e6, array({2}, {3, 6}), [](const auto& x) { return var(x, 1); });
    check_values(got.out, {14 / 3.0, 14 / 3.0}, tolerance_for<double>(1));
    check_values(got.d_input, {-4, -2, 6, 4, -12, 8}, tolerance_for<double>(1));
    const auto lengths = run<1>(ex, array({2, 2}, {3, 4, 0, 0}), array({2}, 5),
                                [](const auto& x) { return vector_norm(x, -1); });
    check_values(lengths.out, {5, 0});
    check_values(lengths.d_input, {3, 4, 0, 0});
  });
  executor ex;
  const placed<std::uint8_t, 2> bytes(ex, six);
  CHECK(item(ex, var(bytes.view, strida::ddof{2})) == 7);
  CHECK(item(ex, stddev(bytes.view, {0, 1}, strida::keepdims, strida::ddof{-1})) == 2);
  CHECK(std::isnan(item(ex, var(bytes.view, strida::ddof{6}))));
}

TEST_CASE_TEMPLATE("statistics: equal values have no spread, however their sum rounds", T, float,
                   double) {
  executor ex;
  random rng{1};
  for (const index count : {3, 7, 100}) {
    const array x = rng.uniform({50, 1}, -100, 100) * array({50, count}, 1);
    const auto got = run_unary<T, 2, 1>(ex, x, array({50}, 1), layout::row_major,
                                        [](const auto& rows) { return stddev(rows, 1); });
    check_close(got.out, array({50}), {});
    check_close(got.d_input, array(x.shape), {});
  }
}

TEST_CASE("statistics: layer_norm") {
  const array d_out({2, 3}, {1, -2, 3, 5, 4, -1});
  const auto expected = [](const array& x) {
    const array centred = x - mean(x, {1}, true);
    return centred / sqrt(mean(centred * centred, {1}, true) + 0.5) * array({3}, {1, 2, 3}) + 7;
  };
  for_each_executor([&](executor& ex) {
    const auto got = run<2>(ex, six, d_out, [](const auto& x) {
      return layer_norm(x, strida::arange(1, 4), strida::full({3}, 7), 0.5);
    });
    check_close(got.out, expected(six), tolerance_for<double>(1));
    check_finite_differences([&](const array& x) { return dot(expected(x), d_out); }, six,
                             got.d_input);
  });
  executor ex;
  const auto ones = strida::full({2, 2}, 1);
  check_values(values_of(ex, layer_norm(ones * unsqueeze(strida::arange(2), 1), ones, ones, 0)),
               {0, 0, 2, 2});
  check_error([&] { layer_norm(ones, strida::arange(3), strida::arange(3)); },
              {"layer_norm", "weight", "(2)"});
  check_error([&] { layer_norm(ones, -1); }, {"layer_norm", "eps"});
}

TEST_CASE("rearranging: repeat, tile and roll") {
  for_each_executor([](executor& ex) {
    const array d_out({2, 6}, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12});
    auto got =
        run<2>(ex, six, d_out, [](const auto& x) { return repeat(x, 2, 1) + strida::arange(6); });
    check_values(got.out, {1, 2, 4, 5, 10, 11, 4, 5, 2, 3, 9, 10});
    check_values(got.d_input, {3, 7, 11, 15, 19, 23});
    got = run<2>(ex, six, d_out, [](const auto& x) { return tile(roll(x, -7, 1), {1, 2}); });
    check_values(got.out, {2, 6, 1, 2, 6, 1, 0, 5, 4, 0, 5, 4});
    check_values(got.d_input, {9, 5, 7, 21, 17, 19});
  });
  executor ex;
  const auto none = run<2>(ex, six, array({0, 3}), [](const auto& x) { return repeat(x, 0, 0); });
  check_values(none.d_input, {0, 0, 0, 0, 0, 0});
  check_error([] { repeat(strida::arange(3), -1, 0); }, {"repeat", "no negative"});
}

TEST_CASE("rearranging: axes and differences") {
  executor ex;
  const placed<float, 2> x(ex, six);
  const auto block = strida::full({2, 1, 3, 4}, 0);
  CHECK(moveaxis(block, 0, -1).shape() == strida::dims<4>{1, 3, 4, 2});
  CHECK(moveaxis(block, 3, 1).shape() == strida::dims<4>{2, 4, 1, 3});
  CHECK(squeeze(block, 1).shape() == strida::dims<3>{2, 3, 4});
  check_error([&] { squeeze(block, 0); }, {"squeeze", "extent of 1"});
  check_values(values_of(ex, unstack(x.view, 1).at(2)), {6, 5});
  check_values(values_of(ex, std::get<1>(broadcast_arrays(x.view, x.view.select(0, 0)))),
               {1, 2, 6, 1, 2, 6});
  check_values(values_of(ex, diff(x.view)), {1, 4, -4, 5});
  check_values(values_of(ex, diff(x.view > 1, 0)), {1, 1, 0});
}

}  // namespace
}  // namespace test::statistics_cases
