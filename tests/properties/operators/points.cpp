// Searches in clouds, and the features of what they find.

#include "reference/points.hpp"

#include "properties/draw.hpp"

namespace test::properties {
namespace {

/// Coarse coordinates, so that ties and repeated points abound. Some clouds are flat.
operand cloud_of(draw& d, const shape& extents) {
  array points = d.multiples(extents, -4, 4, d.rng.among({2.0, 0.25}));
  const index flat = d.rng.between(0, 7);
  for (index i = flat; flat < 3 && i < std::ssize(points.values); i += 3) points.values[i] = 1;
  return {d.spoiled(points, meaning::only_non_finite)};
}

/// Sizes that add up to `rows`, unless that is the call's fault.
operand counts_of(draw& d, index clouds, index rows, bool wrong = false) {
  if (is_giant({clouds})) return {{{clouds}, std::vector<double>()}, element::int32};
  array counts({clouds});
  rows = std::clamp<index>(rows, 0, giant_extent);
  for (index i = 0; i < clouds; ++i) {
    const index size =
        i + 1 < clouds ? d.rng.between(0, std::min(rows, 2 * rows / (clouds - i) + 1)) : rows;
    counts(i) = static_cast<double>(size + (wrong && i == 0 ? 1 : 0));
    rows -= size;
  }
  return {counts, element::int32};
}

problem searched(draw& d) {
  const index clouds = d.extent(3, 3), size = d.extent(150, 900), asked = d.extent(9, 300);
  const index k = d.is_wide() ? d.extent(1, 1) : d.extent(40, 20);
  const bool in_ball = d.flag();
  const double inner = d.option({0.0, 0.0, 1.0});
  const strida::ball_query_options ball{
      in_ball ? d.option({1.5, 4.0}, {0.0, -1.0, double{NAN}}) : 2, k, inner};
  return {
      .inputs = {cloud_of(d, {clouds, size, d.agreeing(3)}),
                 cloud_of(d, {d.agreeing(clouds), asked, 3})},
      .outputs = {{{clouds, asked, k}, element::int32}},
      .run =
          [=](call& c) {
            strida::assign(c.ex, c.out<3, std::int32_t>(),
                           in_ball ? strida::ball_query(c.in<3>(0), c.in<3>(1), ball)
                                   : strida::knn(c.in<3>(0), c.in<3>(1), k));
          },
      .reference =
          [=](const arrays& in, const array&) {
            array out({clouds, asked, k}, std::vector<double>());
            for (index row = 0; row < clouds * asked; ++row) {
              const reference::cloud points{in[0], row / asked * size, (row / asked + 1) * size};
              const double* const query = &in[1].values[3 * row];
              append_rows(out,
                          in_ball ? rows_in_ball(points, query, k, inner, ball.radius)
                                  : nearest_rows(points, query, k),
                          k, points.first, 0);
            }
            return arrays{out};
          },
      .is_weighted = false};
}

problem sampled_stacks(draw& d) {
  const index clouds = d.is_wide() ? 1 : std::max<index>(d.extent(4, 4), d.found.giant ? -1 : 1);
  const index rows = d.extent(200, 4000), count = d.extent(30, 100);
  const bool wrong = count > 0 && !d.found.giant && d.has_bad_value();
  return {.inputs = {cloud_of(d, {rows, d.agreeing(3)}), counts_of(d, clouds, rows, wrong)},
          .outputs = {{{clouds, count}, element::int32}},
          .run =
              [=](call& c) {
                strida::assign(c.ex, c.out<2, std::int32_t>(),
                               strida::farthest_points(
                                   strida::stacked(c.in<2>(0), c.in<1, std::int32_t>(1)), count));
              },
          .reference =
              [=](const arrays& in, const array&) {
                array out({clouds, count}, std::vector<double>());
                index first = 0;
                for (const double size : in[1].values) {
                  const reference::cloud points{in[0], first, first + static_cast<index>(size)};
                  append_rows(out, farthest_rows(points, count), count, 0, -1);
                  first = points.end;
                }
                return arrays{out};
              },
          .is_weighted = false};
}

problem grouped(draw& d) {
  const shape features{d.extent(3, 3), d.extent(9, 9), d.extent(30, 500)};
  const shape listed{d.agreeing(features[0]), d.extent(9, 200), d.extent(9, 16)};
  const shape out{features[0], features[1], listed[1], listed[2]};
  const auto limit = static_cast<double>(std::clamp<index>(features[2], 1, 1 << 20));
  array indices = d.multiples(listed, -1, limit - 1, 1);
  if (!indices.values.empty() && features[1] > 0 && !d.found.giant && d.has_bad_value())
    indices.values.at(d.rng.between(0, std::ssize(indices.values) - 1)) =
        d.rng.among({-2.0, limit});
  return {.inputs = {differentiable(d.data(features)), {indices, element::int32}},
          .outputs = {{out}},
          .run =
              [](call& c) {
                c.both_ways(strida::group_points(c.marked<3>(0), c.in<3, std::int32_t>(1)));
              },
          .reference =
              [=](const arrays& in, const array& d_out) {
                arrays results{array(out), array(features)};
                reference::for_each_index(out, [&](index b, index c, index m, index k) {
                  const auto point = static_cast<index>(in[1](b, m, k));
                  if (point < 0 || point >= features[2]) return;
                  results[0](b, c, m, k) = in[0](b, c, point);
                  results[1](b, c, point) += d_out(b, c, m, k);
                });
                return results;
              },
          .conditioning = {1, spread({listed[1], listed[2]})}};
}

}  // namespace

std::vector<generator> point_generators() {
  return {{"knn and ball_query", searched},
          {"farthest_points", sampled_stacks},
          {"group_points", grouped}};
}

}  // namespace test::properties
