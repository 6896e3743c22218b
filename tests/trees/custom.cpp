// The guide's operator, on the generic schedules.

#include <cmath>

#include "support/trees.hpp"
#include "support/warp_rows.hpp"

namespace test::custom_cases {

/// All the outputs of a row read, and add to, one element.
struct repeat_along_rows {
  static constexpr const char* name = "repeat_along_rows";

  template <class Input>
  STRIDA_HOST_DEVICE auto forward(strida::dims<2> at, const Input& x) const {
    return x(at[0]);
  }

  template <class Real, class Input, class Gradient>
  STRIDA_HOST_DEVICE void backward(strida::dims<2> at, Real g, const Input&,
                                   const Gradient& dx) const {
    dx.add({at[0]}, g);
  }
};

namespace {

using example::warp_rows;

array warp_rows(const array& image, const array& disparity) {
  return reference::tabulate(image.shape, [&](const reference::position& at) {
    const double x = static_cast<double>(at[3]) - element(disparity, {at[0], at[2], at[3]});
    double sum = 0;
    for (index i = 0; i < image.shape[3]; ++i)
      sum +=
          std::max(0.0, 1 - std::abs(x - static_cast<double>(i))) * image(at[0], at[1], at[2], i);
    return sum;
  });
}

array row_sums_by_backward(executor& ex, const array& terms) {
  const placed<float, 1> x(ex, array({terms.shape[0]})), dx(ex, blank({terms.shape[0]}));
  const placed<float, 2> upstream(ex, terms);
  strida::backward(ex,
                   strida::custom(repeat_along_rows{}, upstream.view.shape(),
                                  strida::with_grad(x.view, dx.view)),
                   upstream.view);
  return dx.read();
}

TEST_CASE("custom: forward and backward, inside an expression") {
  check_tree<4, 2>({{2, 3, 4, 9}}, {{4, 9}}, [](auto image, auto depth, auto cut) {
    return tanh(cut(warp_rows(cut(image * image), cut(depth * 3))) - 0.25);
  });
}

TEST_CASE("custom: it fuses like a built-in operator") {
  executor ex;
  const placed<float, 4> image(ex, array({2, 3, 4, 9}));
  const placed<float, 3> depth(ex, array({2, 4, 9}));
  const strida::explanation plan = strida::explain(warp_rows(image.view, 1 / depth.view) * 2);
  CHECK(plan.passes == 1);
  CHECK(plan.workspace_bytes == 0);
}

TEST_CASE("custom: colliding gradients have the same bits on every run, at any magnitude") {
  random rng(1);
  const array scales({4, 1}, {1e-30, 1, 1e30, 0});
  const array terms = rounded_to<float>(rng.uniform({4, 20000}, 0, 1) * scales);
  check_deterministic([&](executor& ex) {
    const array sums = row_sums_by_backward(ex, terms);
    check_close(sums, reference::sum(terms, {1}), {0, 2e-5});
    return std::vector{sums};
  });
}

TEST_CASE("custom: infinities and NaN reach only their own gradients") {
  for_each_executor([](executor& ex) {
    const array terms({5, 2},
                      {INFINITY, 1, -INFINITY, -INFINITY, INFINITY, -INFINITY, 2, NAN, 2, -3});
    check_values(row_sums_by_backward(ex, terms), {INFINITY, -INFINITY, NAN, NAN, -1});
  });
}

}  // namespace
}  // namespace test::custom_cases
