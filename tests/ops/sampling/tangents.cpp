// A tangent is held to the references' first derivatives, and its own derivatives to their central
// differences along the direction.

#include <cmath>

#include "reference/attention.hpp"
#include "reference/expressions.hpp"
#include "support/checks.hpp"

namespace test::tangents_cases {
namespace {

using strida::with_grad;

/// Functions are smooth within a step of the points that these tests draw.
template <class At>
array rate_of(const At& at) {
  constexpr double step = 1e-6;
  return (at(step) - at(-step)) / (2 * step);
}

constexpr tolerance of_differences{1e-6, 1e-6};

template <int Rank>
struct marked_array {
  placed<double, Rank> value, gradient;

  marked_array(executor& ex, const array& values, random& rng)
      : value(ex, values, rng), gradient(ex, blank(values.shape), rng) {}
  auto mark() const { return with_grad(value.view, gradient.view); }
};

template <int Rank>
void check_sampling(const array& input, const array& grid, const reference::sampling& how,
                    bool is_smooth, random& rng) {
  std::vector<index> shape{input.shape[0], input.shape[1]};
  shape.insert(shape.end(), grid.shape.begin() + 1, grid.shape.end() - 1);
  const array direction = rng.uniform(grid.shape, -1, 1), second = rng.uniform(grid.shape, -1, 1);
  const array d_out = rng.uniform(shape, -1, 1);
  const auto moved = [&](double t) {
    return reference::grid_sample(input, grid + direction * t, d_out, how);
  };
  const strida::grid_sample_options options{strida::interpolation{how.mode},
                                            strida::padding{how.padding}, how.align};
  for_each_executor([&](executor& ex) {
    const marked_array<Rank> g(ex, grid, rng), v(ex, direction, rng);
    const auto got = run_unary<double, Rank>(
        ex, input, d_out, any_layouts(rng),
        [&](const auto& x) { return strida::grid_sample_tangent(x, g.mark(), v.mark(), options); });
    // At a kink too, it takes the side that backward takes.
    check_close(v.gradient.read(), moved(0).d_grid, tolerance_for<double>(100));
    check_adjoint(direction, got.out, d_out, moved(0).d_grid);
    check_adjoint(input, got.out, d_out, got.d_input);
    const placed<double, Rank> x(ex, input), u(ex, second, rng);
    const array twice = values_of(
        ex, strida::grid_sample_tangent(x.view, g.value.view, v.value.view, u.view, options));
    check_adjoint(second, twice, d_out, g.gradient.read());
    if (!is_smooth) return;
    check_close(got.out, rate_of([&](double t) { return moved(t).out; }), of_differences);
    check_close(got.d_input, rate_of([&](double t) { return moved(t).d_input; }), of_differences);
    check_close(g.gradient.read(), rate_of([&](double t) { return moved(t).d_grid; }),
                of_differences);
  });
}

TEST_CASE("grid_sample_tangent: every option, on planes and volumes") {
  random rng(1);
  for (int trial = 0; trial < 36; ++trial) {
    CAPTURE(trial);
    const reference::sampling how{trial % 3, trial / 3 % 3, trial / 9 % 2 == 1};
    const bool is_smooth = trial < 18;
    const auto points = [&](const std::vector<index>& shape) {
      if (is_smooth) return rng.uniform(shape, -1.6, 1.6);
      array kinks = rng.multiples(shape, -1.5, 1.5, 0.25);
      kinks.values[0] = rng.among<double>({NAN, INFINITY, -INFINITY});
      return kinks;
    };
    const index side =
        how.align ? 5 : 4;  // Quarters then lie on pixels' centres, and on the edges.
    check_sampling<4>(rng.uniform({2, 3, rng.between(1, 4), side}, -1, 1), points({2, 3, 5, 2}),
                      how, is_smooth, rng);
    if (how.mode == reference::sampling::bicubic) continue;
    check_sampling<5>(rng.uniform({2, 2, 3, 2, side}, -1, 1), points({2, 2, 3, 2, 3}), how,
                      is_smooth, rng);
  }
}

TEST_CASE("multi_scale_deformable_attn_tangent: values and all four gradients") {
  random rng(2);
  const std::vector<strida::dims<2>> levels{{3, 4}, {2, 1}};
  const array value = rng.uniform({2, 14, 2, 3}, -1, 1);
  const array locations = rng.uniform({2, 3, 2, 2, 3, 2}, -0.3, 1.3);
  const array direction = rng.uniform(locations.shape, -1, 1),
              second = rng.uniform(locations.shape, -1, 1);
  const array weights = rng.uniform({2, 3, 2, 2, 3}, 0, 1);
  const array d_out = rng.uniform({2, 3, 6}, -1, 1);
  const auto rate = [&](array reference::attention_result::*part) {
    return rate_of([&](double t) {
      return reference::deformable_attention(value, {3, 4, 2, 1}, locations + direction * t,
                                             weights, d_out).*
             part;
    });
  };
  for_each_executor([&](executor& ex) {
    const marked_array<6> l(ex, locations, rng), v(ex, direction, rng);
    const marked_array<5> w(ex, weights, rng);
    const auto got =
        run_unary<double, 4, 3>(ex, value, d_out, any_layouts(rng), [&](const auto& x) {
          return strida::multi_scale_deformable_attn_tangent(x, levels, l.mark(), w.mark(),
                                                             v.mark());
        });
    check_close(got.out, rate(&reference::attention_result::out), of_differences);
    check_close(got.d_input, rate(&reference::attention_result::d_value), of_differences);
    check_close(l.gradient.read(), rate(&reference::attention_result::d_locations), of_differences);
    check_close(w.gradient.read(), rate(&reference::attention_result::d_weights), of_differences);
    check_close(
        v.gradient.read(),
        reference::deformable_attention(value, {3, 4, 2, 1}, locations, weights, d_out).d_locations,
        tolerance_for<double>(10));

    // With two directions, and in the form that lists each level's points.
    const auto listed = [&](const array& points) {
      return placed<double, 5>(ex, array({2, 3, 2, 6, 2}, points.values), rng);
    };
    const placed<double, 4> x(ex, value), flat_weights(ex, array({2, 3, 2, 6}, weights.values));
    const array twice =
        values_of(ex, strida::multi_scale_deformable_attn_tangent(
                          x.view, levels, {3, 3}, listed(locations).view, flat_weights.view,
                          listed(direction).view, listed(second).view));
    check_adjoint(second, twice, d_out, l.gradient.read());
  });
}

TEST_CASE("tangents: a direction has the shape of the coordinates") {
  const auto grid = strida::full({1, 2, 2, 2}, 0);
  check_error(
      [&] {
        strida::grid_sample_tangent(grid, grid, strida::full({1, 2, 1, 2}, 0));
      },
      {"grid_sample_tangent", "direction", "(1, 2, 2, 2)"});
  check_error(
      [&] {
        strida::multi_scale_deformable_attn_tangent(
            grid, {{1, 2}}, strida::full({1, 1, 2, 1, 1, 2}, 0), strida::full({1, 1, 2, 1, 1}, 0),
            strida::full({1, 1, 1, 1, 1, 2}, 0));
      },
      {"attn_tangent", "direction", "(1, 1, 2, 1, 1, 2)"});
}

}  // namespace
}  // namespace test::tangents_cases
