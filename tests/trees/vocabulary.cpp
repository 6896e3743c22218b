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
static_assert(gives<std::int16_t, decltype(of<uint8_t> + of<std::int8_t>)>);
static_assert(gives<int32_t, decltype(of<std::int16_t> + of<std::uint16_t>)>);
static_assert(gives<std::int16_t, decltype(of<uint8_t> + of<std::int16_t>)>);
static_assert(gives<std::int8_t, decltype(of<bool> * of<std::int8_t>)>);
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

TEST_CASE("vocabulary: steps on integers round what an operator on bytes gives them") {
  executor ex;
  const placed<uint8_t, 4> pair(ex, array({1, 1, 1, 2}, {0, 1}));
  const auto levels = interpolate(pair.view, {{1, 4}, strida::resize_mode::bilinear});
  check_values(values_of(ex, levels + 1), {1, 1, 2, 2});
  check_values(values_of(ex, levels * 4.0), {0, 1, 3, 4});
  const auto row = reshape(levels, {4});
  check_values(values_of(ex, take(row, strida::arange(4))), {0, 0, 1, 1});
  check_values(values_of(ex, sum(stack(0, row, row > 0), 0)), {0, 0, 2, 2});
  check_values(values_of(ex, cumsum(row, 0) + sum(row)), {2, 2, 3, 4});
  const auto sampled =
      grid_sample(pair.view, strida::identity_grid({1, 4}), {.padding = strida::padding::border});
  check_values(values_of(ex, sampled == 1), {0, 0, 1, 1});
}

TEST_CASE("vocabulary: signed bytes and words") {
  for_each_executor([](executor& ex) {
    const placed<float, 1> x(ex, array({6}, {-1e9, -128.5, -2.5, 126.5, 40000, NAN}));
    const auto bytes = strida::eval(ex, strida::cast<std::int8_t>(x.view));
    const auto words = strida::eval(ex, strida::cast<std::int16_t>(x.view));
    check_values(values_of(ex, bytes * 0.5), {-64, -64, -1, 63, 63.5, 0});
    check_values(values_of(ex, words - bytes), {-32640, 0, 0, 0, 32640, 0});
    check_values(values_of(ex, -bytes), {127, 127, 2, -126, -127, 0});
  });
}

TEST_CASE("vocabulary: rounding, and the division of integers") {
  for_each_executor([](executor& ex) {
    const placed<float, 1> x(ex, array({5}, {-2.5, -0.25, 1.5, 1e10, NAN}));
    check_values(values_of(ex, strida::floor(x.view)), {-3, -1, 1, 1e10, NAN});
    check_values(values_of(ex, strida::ceil(x.view)), {-2, 0, 2, 1e10, NAN});
    check_values(values_of(ex, strida::round(x.view)), {-2, 0, 2, 1e10, NAN});
    const placed<int32_t, 1> a(ex, array({7}, {7, -7, 7, -7, -6, 5, -0x1p31})),
        b(ex, array({7}, {2, 2, -2, -2, 3, 0, -1}));
    check_values(values_of(ex, strida::floor_divide(a.view, b.view)),
                 {3, -4, -4, 3, -2, 0, -0x1p31});
    check_values(values_of(ex, strida::round(a.view) % b.view), {1, 1, -1, -1, 0, 0, 0});
  });
}

TEST_CASE("vocabulary: negative axes count from the end") {
  executor ex;
  const placed<float, 2> x(ex, array({2, 3}, {1, 2, 3, 4, 5, 6}));
  const auto y = x.view + 0;
  check_values(values_of(ex, x.view.flip(-1).slice(-1, 0, 2).permute({-1, -2}).select(-1, 1)),
               {6, 5});
  check_values(values_of(ex, select(permute(slice(flip(y, -1), -1, 0, 2), {-1, -2}), -1, 1)),
               {6, 5});
  check_values(values_of(ex, sum(x.view, -2)), {5, 7, 9});
  CHECK(concat(-1, y, y).shape() == strida::dims<2>{2, 6});
  CHECK(stack(-1, y, y).shape() == strida::dims<3>{2, 3, 2});
  CHECK(unsqueeze(y, -2).shape() == strida::dims<3>{2, 1, 3});
  check_error([&] { sum(y, {1, -1}); }, {"distinct"});
  check_error([&] { flip(y, -3); }, {"flip", "-2 <= axis < 2"});
}

TEST_CASE("vocabulary: gather and pad") {
  for_each_executor([](executor& ex) {
    const array x({2, 3}, {1, 2, 3, 4, 5, 6});
    const auto run = [&](const array& d_out, const auto& make) {
      return run_unary<float, 2>(ex, x, d_out, layout::row_major, make);
    };
    const placed<int64_t, 2> places(ex, array({2, 2}, {2, 2, -1, 0}));
    auto got =
        run(array({2, 2}, {1, 2, 3, 4}), [&](const auto& v) { return gather(v, -1, places.view); });
    check_values(got.out, {3, 3, 0, 4});
    check_values(got.d_input, {0, 0, 3, 4, 0, 0});
    const array d_out({3, 5}, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15});
    got = run(d_out, [](const auto& v) { return 2 * pad(v, {1, 1}, {0, 1}, 0.5); });
    check_values(got.out, {1, 1, 1, 1, 1, 1, 2, 4, 6, 1, 1, 8, 10, 12, 1});
    check_values(got.d_input, {14, 16, 18, 24, 26, 28});
    using strida::pad_mode;
    for (const pad_mode mode : {pad_mode::replicate, pad_mode::reflect}) {
      got = run(d_out, [=](const auto& v) { return pad(v, {0, 2}, {1, 0}, mode); });
      using list = std::vector<double>;
      check_values(got.out, mode == pad_mode::reflect
                                ? list{3, 2, 1, 2, 3, 6, 5, 4, 5, 6, 3, 2, 1, 2, 3}
                                : list{1, 1, 1, 2, 3, 4, 4, 4, 5, 6, 4, 4, 4, 5, 6});
      check_adjoint(x, got.out, d_out, got.d_input);
    }
    check_error(
        [&] {
          pad(places.view, {0, 2}, {0, 0}, pad_mode::reflect);
        },
        {"pad", "along axis 1"});
    check_error([&] { pad(places.view, {0, -1}, {0, 0}); }, {"pad", "before"});
    check_error([&] { gather(places.view.slice(0, 0, 1), 1, places.view); }, {"gather", "(1, 2)"});
  });
}

TEST_CASE("vocabulary: softmax") {
  for_each_executor([](executor& ex) {
    const double twice = std::log(2.0);
    const auto got = run_unary<double, 2>(ex, array({2, 3}, {0, 0, twice, 1e4, 1e4, -INFINITY}),
                                          array({2, 3}, {4, 0, 0, 1, 3, 5}), layout::row_major,
                                          [](const auto& v) { return softmax(v, -1); });
    check_values(got.out, {0.25, 0.25, 0.5, 0.5, 0.5, 0}, tolerance_for<double>(1));
    check_values(got.d_input, {0.75, -0.25, -0.5, -0.5, 0.5, 0}, tolerance_for<double>(1));
    check_values(values_of(ex, softmax(strida::arange(0), 0)), {});
  });
}

TEST_CASE("vocabulary: many small planes, with operands broadcast along each axis") {
  random rng(1);
  for (const index cols : {1, 3, 4, 9}) {
    const array x = rng.multiples({70, 13, cols}, -9, 9, 1),
                means = rng.multiples({70, 1, cols}, -9, 9, 1);
    const array counts = rng.multiples({70, 1, 1}, 0, 13, 1),
                slots = rng.multiples({1, 13, 1}, 0, 13, 1);
    array expected(x.shape);
    reference::for_each_index({70, 13, cols, 1}, [&](index v, index i, index c, index) {
      expected(v, i, c) = (x(v, i, c) - means(v, 0, c)) * counts(v, 0, 0) + slots(0, i, 0);
    });
    for_each_executor([&](executor& ex) {
      const placed<float, 3> a(ex, x), b(ex, means, rng), c(ex, counts, rng), d(ex, slots, rng);
      const placed<float, 3> room(ex, blank({70, 14, cols + 1}));
      const auto tree = (a.view - b.view) * c.view + d.view;
      const auto part = room.view.slice(1, 0, 13).slice(2, 0, cols);
      strida::assign(ex, part, tree);
      check_close(values_of(ex, tree), expected);
      check_close(values_of(ex, part), expected);
    });
  }
}

TEST_CASE("vocabulary: scalar results, and a tensor's own views") {
  executor ex;
  auto x = strida::eval(ex, reshape(strida::arange(6), {-1, 3}));
  CHECK(x.shape() == strida::dims<2>{2, 3});
  CHECK(item(ex, sum(x.slice(1, 1, 3).flip(0).select(0, 0))) == 9);
  auto total = strida::empty<float>(ex);
  assign(ex, total, mean(std::as_const(x).permute({1, 0}).broadcast({2, 3, 2})));
  CHECK(copy_to_host(ex, total).item() == 2.5F);
  // The view of a temporary keeps its memory, and may be written.
  const auto kept = strida::empty<int>(ex, {6}).reshape({3, -1}).permute({1, 0});
  assign(ex, kept, x);
  check_values(values_of(ex, kept), {0, 1, 2, 3, 4, 5});
  check_error([&] { item(ex, x); }, {"item", "one element", "(2, 3)"});
  check_error([&] { reshape(x, {-1, 4}); }, {"reshape", "6 elements", "(-1, 4)"});
  check_error([&] { reshape(x, {-1, -1}); }, {"reshape", "at most one -1"});
  check_error([&] { reshape(x.slice(0, 0, 0), {-1, 0}); }, {"reshape", "no 0 beside"});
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
