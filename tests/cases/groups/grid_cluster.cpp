#include <cmath>

#include "cases/case.hpp"

namespace test::cases {

template <class T>
struct grid_cluster_case {
  static array expected(const array& points, strida::grid_cluster_options options) {
    const index axes = points.shape[1];
    for (const int sign : {1, -1}) {
      std::vector<double>& bound = sign > 0 ? options.start : options.end;
      if (!bound.empty()) continue;
      bound.assign(axes, INFINITY);
      for (index i = 0; i < std::ssize(points.values); ++i) {
        if (std::isfinite(points.values[i]))
          bound[i % axes] = std::min(bound[i % axes], sign * points.values[i]);
      }
      for (double& each : bound) each *= sign;
    }
    array out({points.shape[0]});
    for (index row = 0; row < out.shape[0]; ++row) {
      for (index axis = axes - 1; axis >= 0; --axis) {
        const auto cell = [&](double x) {
          return std::trunc((x - options.start[axis]) / options.size[axis]);
        };
        out(row) = out(row) * (cell(options.end[axis]) + 1) + cell(points(row, axis));
      }
      if (!std::isfinite(out(row))) out(row) = -1;
    }
    return out;
  }

  static problem drawn(draw& d) {
    const index rows = d.extent(60, 50000), axes = d.option({1, 2, 3, 5}, {0, 17});
    strida::grid_cluster_options options{
        std::vector(d.agreeing(axes), d.option({0.5, 2.0}, {0.0, -1.0, double{NAN}}))};
    array points = d.spoiled(d.multiples({rows, axes}, -4, 4, 0.25), meaning::only_non_finite);
    // Searching a giant for its bounds would be a real job, and huge bounds are refused.
    const bool bounded = d.flag() || d.found.giant || d.found.vague;
    if (bounded)
      options = {options.size, std::vector(axes, -3.0),
                 std::vector(axes, d.option({2.0, 4.0}, {-9.0, 1e30}))};
    return {.inputs = {{points}},
            .outputs = {{{rows}, element::int64}},
            .run =
                [=](call& c) {
                  if (bounded) return c.store(strida::grid_cluster(c.in<2, T>(0), options));
                  const auto cells = strida::grid_cluster(c.ex, c.in<2, T>(0), options);
                  c.store(cells.view());
                  c.ex.synchronize();
                },
            .reference = [=](const arrays& in,
                             const array&) { return arrays{expected(in[0], options)}; },
            .is_weighted = false,
            .allocates = !bounded};
  }

  static job cells(index times) {
    const index rows = fit(120000 * times);
    const strida::grid_cluster_options options{{0.1, 0.1, 0.1}, {0, 0, 0}, {80, 80, 80}};
    return {{random_values({rows, 3}, 0, 80)}, {random_values<std::int64_t>({rows})}, [=](call& c) {
              c.store(strida::grid_cluster(c.in<2, T>(0), options));
            }};
  }

  static void timed(jobs& list) {
    list.time("grid_cluster", forward_only, cells(batch_scale));
    list.scale("grid_cluster", "points", cells);
  }

  static void edges(executor& ex) {
    const placed<T, 2> points(ex, array({1, 3}, {1, 2, 2}));
    const auto cells = [&](double end) {
      return strida::grid_cluster(points.view,
                                  {{1, 1, 1}, {0, 0, 0}, {0x1p21 - 1, 0x1p21 - 1, end}});
    };
    check_values(values_of(ex, cells(0x1p21 - 1)), {1 + 0x1p22 + 0x1p43});
    check_error([&] { cells(0x1p21); }, {"grid_cluster", "2^63 cells"});
  }
};

STRIDA_CASE(grid_cluster, "grid_cluster");

}  // namespace test::cases
