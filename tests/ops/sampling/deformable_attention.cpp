#include "reference/attention.hpp"

#include "reference/expressions.hpp"
#include "support/checks.hpp"

namespace test::attention_cases {
namespace {

using strida::with_grad;

TEST_CASE("multi_scale_deformable_attn: the reference's finite differences and adjoint identity") {
  random rng(4);
  const array value = rng.uniform({2, 14, 2, 3}, -1, 1), d_out = rng.uniform({2, 3, 6}, -1, 1);
  const array locations = rng.uniform({2, 3, 2, 2, 2, 2}, -0.2, 1.2);
  const array weights = rng.uniform({2, 3, 2, 2, 2}, 0, 1);
  const auto attend = [&](const array& at) {
    return reference::deformable_attention(value, {3, 4, 2, 1}, at, weights, d_out);
  };
  const auto expected = attend(locations);
  check_adjoint(value, expected.out, d_out, expected.d_value);
  check_adjoint(weights, expected.out, d_out, expected.d_weights);
  check_finite_differences([&](const array& at) { return dot(attend(at).out, d_out); }, locations,
                           expected.d_locations);
}

TEST_CASE("multi_scale_deformable_attn: a different number of points on each level") {
  random rng(5);
  const std::vector<index> counts{3, 0, 5};
  constexpr index most = 5;
  // The reference gives every level the most points, and the extra ones no weight.
  const auto listed = [&](const array& even) {
    array list(even.shape, std::vector<double>());
    list.shape.erase(list.shape.begin() + 3);
    list.shape[3] = 8;
    const index fields = even.shape.size() == 6 ? 2 : 1;
    for (index i = 0; i < std::ssize(even.values); ++i) {
      if (i / fields % most < counts[i / fields / most % 3]) list.values.push_back(even.values[i]);
    }
    return list;
  };
  const array value = rounded_to<float>(rng.uniform({2, 20, 2, 8}, -1, 1));
  const array locations = rounded_to<float>(rng.uniform({2, 7, 2, 3, most, 2}, -0.2, 1.2));
  array weights = rounded_to<float>(rng.uniform({2, 7, 2, 3, most}, 0, 1));
  for (index i = 0; i < std::ssize(weights.values); ++i)
    weights.values[i] *= i % most < counts[i / most % 3];
  const array d_out = rounded_to<float>(rng.uniform({2, 7, 16}, -1, 1));
  const auto expected =
      reference::deformable_attention(value, {3, 4, 2, 1, 2, 3}, locations, weights, d_out);
  for (const auto mode : {strida::gradient_mode::overwrite, strida::accumulate}) {
    const double start = mode == strida::accumulate ? 1 : 0;
    for_each_executor([&](executor& ex) {
      const placed<float, 5> l(ex, listed(locations), rng), dl(ex, blank({2, 7, 2, 8, 2}), rng);
      const placed<float, 4> w(ex, listed(weights), rng), dw(ex, array({2, 7, 2, 8}, 1), rng);
      const auto got =
          run_unary<float, 4, 3>(ex, value, d_out, any_layouts(rng), [&](const auto& v) {
            return strida::multi_scale_deformable_attn(v, {{3, 4}, {2, 1}, {2, 3}}, counts,
                                                       with_grad(l.view, dl.view),
                                                       with_grad(w.view, dw.view, mode)) +
                   1;
          });
      check_close(got.out, expected.out + 1, tolerance_for<float>(2));
      check_close(got.d_input, expected.d_value, tolerance_for<float>(4));
      check_close(dl.read(), listed(expected.d_locations), tolerance_for<float>(10));
      check_close(dw.read(), listed(expected.d_weights) + start, tolerance_for<float>(2));
    });
  }
}

TEST_CASE("multi_scale_deformable_attn: bad arguments") {
  const auto attend = [](const std::vector<strida::dims<2>>& levels, int heads, int points) {
    return [=] {
      strida::multi_scale_deformable_attn(strida::full({1, 6, 2, 4}, 0), levels,
                                          strida::full({1, 5, heads, 1, 3, 2}, 0),
                                          strida::full({1, 5, 2, 1, points}, 0));
    };
  };
  check_error(attend({{2, 2}}, 2, 3), {"value", "(B, 4, heads, D)"});
  check_error(attend({{2, 3}}, 1, 3), {"locations", "(1, Q, 2, 1, points, 2)"});
  check_error(attend({{2, 3}}, 2, 4), {"weights", "(1, 5, 2, 1, 3)"});
  check_error(attend(std::vector<strida::dims<2>>(9, {1, 1}), 2, 3), {"at most 8 levels"});
  check_error(attend({{1 << 15, 1 << 15}}, 2, 3), {"fewer than 2^30 pixels"});
  const auto listed = [](const std::vector<index>& counts) {
    return [=] {
      strida::multi_scale_deformable_attn(strida::full({1, 6, 2, 4}, 0), {{1, 2}, {2, 2}}, counts,
                                          strida::full({1, 5, 2, 3, 2}, 0),
                                          strida::full({1, 5, 2, 3}, 0));
    };
  };
  check_error(listed({3}), {"level_points", "2 counts"});
  check_error(listed({4, -1}), {"level_points", "negative"});
  check_error(listed({2, 2}), {"locations", "(1, Q, 2, 4, 2)"});
}

}  // namespace
}  // namespace test::attention_cases
