// Types, integers, booleans and generators.

#include <cmath>
#include <cstdint>

#include "support/checks.hpp"

namespace test::vocabulary_cases {
namespace {

template <class T>
strida::view<T, 1> of;

template <class T, class Expression>
constexpr bool gives = std::is_same_v<typename Expression::value_type, T>;

// The table in docs/expressions.md.
using std::int32_t, std::int64_t, std::uint8_t, strida::half;
static_assert(gives<double, decltype(of<float> + of<double>)>);
static_assert(gives<float, decltype(of<half> + of<strida::bfloat16>)>);
static_assert(gives<half, decltype(of<half> * of<int64_t>)>);
static_assert(gives<int32_t, decltype(of<uint8_t> - of<int32_t>)>);
static_assert(gives<uint8_t, decltype(of<bool> * of<uint8_t>)>);
static_assert(gives<half, decltype(of<half> * 0.5)>);
static_assert(gives<uint8_t, decltype(of<uint8_t> + 1)>);
static_assert(gives<float, decltype(of<uint8_t> * 0.5)>);
static_assert(gives<float, decltype(of<int32_t> / 2)>);
static_assert(gives<float, decltype(strida::sqrt(of<int32_t>))>);
static_assert(gives<int64_t, decltype(of<bool> + of<bool>)>);
static_assert(gives<bool, decltype(of<half> < of<int32_t>)>);
static_assert(gives<float, decltype(strida::where(of<bool>, 1, 0.5))>);

struct remainder_of {
  STRIDA_HOST_DEVICE int operator()(int a, int b) const { return a % b; }
};

TEST_CASE("vocabulary: comparisons and logic") {
  for_each_executor([](executor& ex) {
    const placed<float, 1> a(ex, array({4}, {1, 2, 3, NAN}));
    const auto x = a.view;
    const auto bits =
        (x == 2) + 2 * (x != 2) + 4 * (x < 2) + 8 * (x <= 2) + 16 * (x > 2) + 32 * (x >= 2);
    check_values(values_of(ex, bits), {14, 41, 50, 2});
    const auto mask = strida::eval(ex, x < 2 || x > 2);
    check_values(values_of(ex, !mask), {0, 1, 0, 1});
    check_values(values_of(ex, strida::where(mask, x, -1)), {1, -1, 3, -1});
    check_values(values_of(ex, strida::cast<bool>((x - 1) / 4)), {0, 1, 1, 1});
    check_values(values_of(ex, strida::clamp(x, 1.5, 2.5)), {1.5, 2, 2.5, NAN});
  });
}

TEST_CASE("vocabulary: small integers are computed in 32 bits, and saturate when stored") {
  for_each_executor([](executor& ex) {
    const placed<uint8_t, 1> a(ex, array({3}, {10, 200, 255})), b(ex, array({3}, {30, 100, 1}));
    check_values(values_of(ex, a.view + b.view), {40, 255, 255});
    check_values(values_of(ex, strida::abs(a.view - b.view)), {20, 100, 254});
    check_values(values_of(ex, strida::cast<uint8_t>(a.view / b.view * 1.25)), {0, 2, 255});
    check_values(values_of(ex, strida::map(remainder_of{}, a.view, b.view)), {10, 0, 0});
    const placed<int32_t, 1> most(ex, array({1}, 2147483647));
    check_values(values_of(ex, most.view + 1), {-2147483648.0});
  });
}

TEST_CASE("vocabulary: generators") {
  executor ex;
  check_values(values_of(ex, strida::arange(4)), {0, 1, 2, 3});
  check_values(values_of(ex, strida::arange(7, 0, -3)), {7, 4, 1});
  check_values(values_of(ex, strida::arange(1, 2, 0.25)), {1, 1.25, 1.5, 1.75});
  check_values(values_of(ex, strida::arange(3, 1)), {});
  constexpr int64_t far = int64_t{1} << 60;
  check_values(values_of(ex, strida::arange(far, far + 3) - far), {0, 1, 2});
  check_values(values_of(ex, strida::linspace<double>(0.1, 0.7, 2)), {0.1, 0.7});
  check_values(values_of(ex, strida::linspace(-1, 1, 5)), {-1, -0.5, 0, 0.5, 1});
  check_values(values_of(ex, strida::linspace(3, 9, 1)), {3});
  check_close(values_of(ex, strida::full({2, 3}, 1.5)), array({2, 3}, 1.5));
  check_error([] { strida::arange(0, 5, 0); }, {"arange", "step"});
  check_error([] { strida::arange(0, INFINITY); }, {"arange", "finite"});
  check_error([] { strida::arange(0, 1, 1e-30); }, {"arange", "2^56"});
  check_error([] { strida::linspace(0, 1, -1); }, {"linspace", "count"});
}

TEST_CASE("vocabulary: views and joins check their arguments") {
  const auto x = strida::full({2, 3}, 1);
  check_error([&] { strida::slice(x, 1, 0, 4); }, {"slice", "<= 3"});
  check_error([&] { strida::select(x, 2, 0); }, {"select", "axis"});
  check_error([&] { strida::permute(x, {0, 0}); }, {"permute", "once"});
  check_error([&] { strida::unsqueeze(x, 3); }, {"unsqueeze", "axis"});
  check_error([&] { strida::reshape(x, {4}); }, {"reshape", "6 elements"});
  check_error([&] { strida::broadcast(x, {2, 4}); }, {"broadcast", "(2, 3)"});
  check_error(
      [&] {
        strida::concat(0, x, strida::full({2, 4}, 1));
      },
      {"concat", "(2, 3) and (2, 4)"});
  check_error([&] { strida::stack(3, x, x); }, {"stack", "axis"});
}

}  // namespace
}  // namespace test::vocabulary_cases
