// Trees with reductions and operators in them.

#include "support/trees.hpp"

namespace test::trees_operators_cases {
namespace {

using strida::keepdims;

TEST_CASE("trees: a normalisation by its own statistics") {
  check_tree<3, 2>({{4, 3, 9}}, {{3, 1}}, [](auto x, auto gain, auto cut) {
    const auto centred = x - cut(mean(x, {0, 2}, keepdims));
    return centred / sqrt(cut(mean(x * x, {0, 2}, keepdims)) + 0.1) * gain;
  });
}

TEST_CASE("trees: log-sum-exp, and nested extremes") {
  check_tree<2, 1>({{5, 19}, -3, 3}, {{5}}, [](auto x, auto y, auto cut) {
    return log(cut(sum(exp(x - max(x, {1}, keepdims)), {1}))) * y;
  });
  check_tree<3, 1>({{3, 4, 5}}, {{5}},
                   [](auto x, auto y, auto cut) { return min(cut(max(x * y, {1}))) * 2; });
}

TEST_CASE("trees: a photometric loss") {
  check_tree<4, 4>({{2, 3, 5, 6}}, {{2, 5, 6, 2}, -0.9, 0.9}, [](auto image, auto flow, auto cut) {
    return mean(abs(cut(grid_sample(image, flow + 0.05)) - image));
  });
}

TEST_CASE("trees: a spatial transformer, cropped") {
  check_tree<4, 3>({{2, 2, 4, 5}}, {{2, 2, 3}}, [](auto image, auto theta, auto cut) {
    return slice(relu(grid_sample(image, cut(affine_grid(theta, {6, 7}))) - 0.1), 3, 1, 5);
  });
}

TEST_CASE("trees: a homography") {
  executor ex;
  random rng(1);
  const array image = rounded_to<float>(rng.uniform({1, 3, 20, 30}, 0, 1));
  const array h({3, 3}, {0.875, 0.125, 0.0625, -0.125, 1, 0, 0.25, 0.125, 1});
  const array grid = reference::tabulate({1, 17, 33, 2}, [&](const reference::position& at) {
    const auto row = [&](index k) {
      return h(k, 0) * (static_cast<double>(at[2]) / 16 - 1) +
             h(k, 1) * (static_cast<double>(at[1]) / 8 - 1) + h(k, 2);
    };
    return row(at[3]) / row(2);
  });
  const placed<float, 4> source(ex, image);
  const auto x = strida::linspace(-1, 1, 33);
  const auto y = strida::unsqueeze(strida::linspace(-1, 1, 17), 1);
  const auto row = [&](int k) { return h(k, 0) * x + h(k, 1) * y + h(k, 2); };
  const auto warped = strida::grid_sample(
      source.view,
      strida::unsqueeze(strida::stack(2, row(0), row(1)) / strida::unsqueeze(row(2), 2), 0));
  check_close(values_of(ex, warped), reference::grid_sample(image, grid), tolerance_for<float>(10));
  CHECK(strida::explain(warped).passes == 1);
  CHECK(strida::explain(warped).workspace_bytes == (33 + 17 + 2) * sizeof(float));
}

TEST_CASE("trees: identity and affine grids, on planes and volumes") {
  executor ex;
  random rng(2);
  const array theta = rounded_to<float>(rng.uniform({2, 3, 4}, -1, 1));
  const array identity({1, 2, 3}, {1, 0, 0, 0, 1, 0});
  const placed<float, 3> matrices(ex, theta, rng);
  for (const bool aligned : {false, true}) {
    check_close(values_of(ex, strida::affine_grid(matrices.view, {3, 1, 70}, {aligned})),
                reference::affine_grid(theta, {3, 1, 70}, aligned), tolerance_for<float>(1));
    check_close(values_of(ex, strida::identity_grid({4, 5}, {aligned})),
                reference::affine_grid(identity, {4, 5}, aligned), tolerance_for<float>(0.1));
  }
  check_error(
      [&] {
        strida::affine_grid(matrices.view, {3, 3});
      },
      {"affine_grid", "(N, 2, 3)", "(2, 3, 4)"});
  check_error([&] { strida::identity_grid({3, -1}); }, {"identity_grid", "negative"});
}

TEST_CASE("trees: value_and_grad refuses an output that backward would read") {
  executor ex;
  const placed<float, 1> x(ex, blank({4})), dx(ex, blank({4}));
  const auto square = strida::with_grad(x.view, dx.view) * x.view;
  check_error([&] { strida::value_and_grad(ex, x.view, square); }, {"value_and_grad", "an input"});
  check_error([&] { strida::value_and_grad(ex, dx.view, square); },
              {"value_and_grad", "a gradient"});
  check_close(dx.read(), blank({4}));
}

}  // namespace
}  // namespace test::trees_operators_cases
