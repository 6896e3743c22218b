// Trees of pointwise functions and views.

#include "support/trees.hpp"

namespace test::trees_pointwise_cases {
namespace {

struct softened_ratio {
  template <class R>
  STRIDA_HOST_DEVICE R operator()(R a, R b) const {
    return a / (floor + b * b);
  }

  template <class R>
  STRIDA_HOST_DEVICE R derivative(int by, R a, R b) const {
    return (by == 0 ? 1 : -2 * b * (*this)(a, b)) / (floor + b * b);
  }

  float floor;
};

TEST_CASE("trees: trigonometry") {
  check_tree<2, 1>({{3, 7}, -0.9, 0.9}, {{7}}, [](auto x, auto y, auto cut) {
    return cut(sin(x) * cos(y)) + tan(x) - cut(asin(x) * atan(y)) + acos(x) + atan2(x, y);
  });
}

TEST_CASE("trees: powers") {
  check_tree<2, 2>({{3, 1}, 0.5, 2}, {{1, 9}, -2, 2}, [](auto x, auto y, auto cut) {
    return cut(pow(x, y)) * tanh(y) + pow(y, 3) - pow(2, x);
  });
}

TEST_CASE("trees: conditions pass no gradient") {
  check_tree<2, 1>({{4, 11}}, {{11}}, [](auto x, auto y, auto cut) {
    return where(cut(x > y && !(x < -0.5)), x * x, y) + cut(clamp(x, y - 0.5, y * y)) * (y > 0);
  });
  check_tree<1, 1>({{9}}, {{9}}, [](auto x, auto y, auto cut) { return cut(y > 0) * x; });
}

TEST_CASE("trees: a user's functor") {
  check_tree<2, 1>({{3, 13}}, {{13}}, [](auto x, auto y, auto cut) {
    return map(softened_ratio{0.5F}, cut(x * 2), y) * x;
  });
}

TEST_CASE("trees: overlapping slices of one input, as in total variation") {
  check_tree<2, 2>({{5, 12}}, {{5, 1}}, [](auto x, auto y, auto cut) {
    const auto weighted = x * y;
    return abs(cut(slice(weighted, 1, 1, 12) - slice(weighted, 1, 0, 11)));
  });
}

TEST_CASE("trees: views of views") {
  check_tree<3, 1>({{4, 3, 8}}, {{8}}, [](auto x, auto y, auto cut) {
    const auto turned = flip(permute(exp(x) - y, {2, 0, 1}), 0);
    return cut(select(slice(turned, 0, 1, 8, 3), 2, 1)) * unsqueeze(slice(y, 0, 2, 5), 1);
  });
}

TEST_CASE("trees: reshape and broadcast") {
  check_tree<2, 1>({{4, 6}}, {{12}}, [](auto x, auto y, auto cut) {
    return reshape(cut(x * x), {2, 3, 4}) * reshape(y, {3, 4}) +
           broadcast(select(x, 1, 0), {2, 3, 4});
  });
}

TEST_CASE("trees: concat and stack") {
  check_tree<2, 2>({{3, 5}}, {{3, 2}}, [](auto x, auto y, auto cut) {
    return sigmoid(cut(concat(1, x * x, slice(y, 1, 0, 0), -y)) * 2);
  });
  check_tree<2, 1>({{3, 5}}, {{5}}, [](auto x, auto y, auto cut) {
    return cut(stack(2, x, y)) * flip(stack(2, x * y, y), 2);
  });
  check_tree<1, 1>({{5}}, {{5}},
                   [](auto x, auto y, auto cut) { return flip(cut(stack(0, x, y, y, x)), 1); });
}

}  // namespace
}  // namespace test::trees_pointwise_cases
