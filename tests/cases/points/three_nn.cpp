#include <cmath>

#include "cases/case.hpp"
#include "cases/points/clouds.hpp"
#include "reference/points.hpp"

namespace test::cases {

/// Past three neighbours or coordinates, it is `knn` with its distances.
template <class T>
struct three_nn_case {
  static void run(call& c) {
    const auto distances = c.out<3, T>();
    const auto indices = c.out<3, std::int32_t>(1);
    const auto points = c.in<3, T>(0), queries = c.in<3, T>(1);
    if (indices.extent(2) == 3 && queries.extent(2) == 3)
      return strida::three_nn(c.ex, distances, indices, points, queries);
    strida::knn(c.ex, distances, indices, points, queries);
  }

  static problem drawn(draw& d) {
    const index clouds = d.extent(3, 3), size = d.extent(40, 900), asked = d.extent(9, 900);
    const index k = d.is_wide() ? 3 : d.option({3, 3, 1, 34}), width = width_of(d);
    const shape out{clouds, asked, k};
    return {
        .inputs = {cloud_of(d, {clouds, size, d.agreeing(width)}),
                   cloud_of(d, {d.agreeing(clouds), asked, width})},
        .outputs = {{out}, {out, element::int32}},
        .run = run,
        .reference =
            [=](const arrays& in, const array&) {
              arrays found{array(out, INFINITY), array(out, std::vector<double>())};
              for (index row = 0; row < clouds * asked; ++row) {
                const reference::cloud points{in[0], row / asked * size, (row / asked + 1) * size};
                const double* const query = &in[1].values[width * row];
                const std::vector<index> rows = nearest_rows(points, query, k);
                append_rows(found[1], rows, k, points.first, 0);
                for (std::size_t i = 0; i < rows.size(); ++i)
                  found[0].values[k * row + i] = std::sqrt(points.squared_distance(rows[i], query));
              }
              return found;
            },
        .is_weighted = false};
  }

  static void timed(jobs& list) {
    const shape out{fit(on_gpu ? 8 : 1), fit(16384), 3};
    list.time("three_nn", forward_only,
              {{thin_clouds(out[0], fit(4096)), thin_clouds(out[0], out[1])},
               {random_values(out), random_values<std::int32_t>(out)},
               run,
               {},
               traffic::none});
  }
};

STRIDA_CASE(three_nn, "three_nn knn_distances");

}  // namespace test::cases
