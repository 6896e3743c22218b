// Values that are used more than once, and windows that overlap.

#include "support/checks.hpp"

namespace test::sharing_cases {
namespace {

const array six({2, 3}, {1, 2, 3, 4, 5, 6});

template <int OutRank = 2, class Make>
reference::unary_result on_six(executor& ex, const array& d_out, const Make& make) {
  return run_unary<float, 2, OutRank>(ex, six, d_out, layout::row_major, make);
}

TEST_CASE("sharing: an operation runs once in each direction, however deep its uses lie") {
  for_each_executor([](executor& ex) {
    const auto got = on_six<1>(ex, array({2}, {1, 10}), [](const auto& x) {
      const auto total = sum(x, 1);
      const auto squared = share(total * total);
      const auto result = squared + flip(squared, 0) * total;
      CHECK(strida::explain(result).passes == 3);
      const std::string steps = strida::explain_backward(result).steps;
      CHECK(steps.find("reduction") == steps.rfind("reduction"));
      return result;
    });
    // The totals a and b give a^2 + b^2 a, and b^2 + a^2 b.
    check_values(got.out, {36 + 225 * 6, 225 + 36 * 15});
    const double by_a = 12 + 225 + 10 * 180, by_b = 180 + 10 * (30 + 36);
    check_values(got.d_input, {by_a, by_a, by_a, by_b, by_b, by_b});
  });
}

TEST_CASE("sharing: operations of one type are not taken for each other") {
  executor ex;
  const auto got = on_six<1>(ex, array({2}, {1, 10}), [](const auto& x) {
    return sum(slice(x, 1, 0, 1), 1) * sum(slice(x, 1, 1, 3), 1);
  });
  check_values(got.out, {5, 44});
  check_values(got.d_input, {5, 1, 1, 110, 40, 40});
}

TEST_CASE("sharing: a value that is shared with the upstream gradient, or is detached") {
  executor ex;
  const placed<float, 2> x(ex, six), d_x(ex, blank({2, 3}));
  const placed<float, 1> out(ex, blank({2}));
  const auto total = sum(strida::with_grad(x.view, d_x.view), 1);
  strida::value_and_grad(ex, out.view, detach(total) * total, total);
  check_values(out.read(), {36, 225});
  check_values(d_x.read(), {36, 36, 36, 225, 225, 225});
  strida::backward(ex, detach(total));
  check_values(d_x.read(), {0, 0, 0, 0, 0, 0});
}

TEST_CASE("sharing: the parts of a concat and a pad are one pass") {
  const auto once = share(strida::full({2, 3}, 1) * 2);
  const auto plan = strida::explain(pad(concat(0, once, once + 1), {1, 1}, {1, 1}));
  CHECK(plan.passes == 2);
  CHECK(plan.workspace_bytes == 6 * sizeof(float));
}

TEST_CASE("sliding_windows: values and gradients, under further views") {
  for_each_executor([](executor& ex) {
    auto got = on_six<3>(ex, array({2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8}),
                         [](const auto& x) { return flip(sliding_windows(x * x, 1, 2), -1); });
    check_values(got.out, {4, 1, 9, 4, 25, 16, 36, 25});
    check_values(got.d_input, {2 * 2, 4 * 5, 6 * 3, 8 * 6, 10 * 13, 12 * 7});
    got = on_six<3>(ex, array({2, 2, 1}, {1, 2, 3, 4}),
                    [](const auto& x) { return flip(sliding_windows(x * x, 1, 1, 2), -1); });
    check_values(got.out, {1, 9, 16, 36});
    check_values(got.d_input, {2, 0, 12, 24, 0, 48});
  });
}

TEST_CASE("sliding_windows: windows of windows, broadcast, into a 16-bit gradient") {
  executor ex;
  const auto got = run_unary<strida::bfloat16, 1, 4>(
      ex, array({300}), array({2, 2, 150, 150}, 1), layout::row_major, [](const auto& x) {
        return broadcast(sliding_windows(sliding_windows(x, 0, 299), 1, 150), {2, 2, 150, 150});
      });
  array uses({300});
  reference::for_each_index({2, 2, 150, 150},
                            [&](index, index a, index b, index c) { ++uses(a + b + c); });
  check_close(got.d_input, rounded_to<strida::bfloat16>(uses));
  const auto x = strida::full({2, 3}, 1);
  check_error([&] { sliding_windows(x, 1, 4); }, {"sliding_windows", "size", "0 to 3"});
  check_error([&] { sliding_windows(x, 1, 2, 0); }, {"sliding_windows", "step"});
}

TEST_CASE("sliding_windows: a cost volume stores no window in either direction") {
  executor ex;
  const placed<float, 3> image(ex, array({8, 6, 40})), gradient(ex, array({8, 6, 40}));
  const auto right = pad(strida::with_grad(image.view, gradient.view), {0, 0, 15}, {0, 0, 0});
  const auto costs =
      mean(abs(unsqueeze(image.view, -1) - flip(sliding_windows(right, 2, 16), -1)), 0);
  constexpr std::size_t padded = sizeof(float) * 8 * 6 * 55;
  CHECK(strida::explain(costs).workspace_bytes == padded);
  CHECK(strida::explain_backward(costs).workspace_bytes == 2 * padded);
}

}  // namespace
}  // namespace test::sharing_cases
