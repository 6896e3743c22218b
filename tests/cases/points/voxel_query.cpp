#include "cases/case.hpp"
#include "cases/points/clouds.hpp"
#include "reference/points.hpp"

namespace test::cases {

template <class T>
struct voxel_query_case {
  static runner calling(const strida::voxel_query_options& options) {
    return [=](call& c) {
      c.store(strida::voxel_query(c.in<2, T>(0), c.in<2, T>(1), c.in<2, std::int32_t>(2),
                                  c.in<4, std::int32_t>(3), options));
    };
  }

  static array expected(const arrays& in, const strida::voxel_query_options& options) {
    const reference::cloud points{in[0], 0, in[0].shape[0]};
    array out({in[1].shape[0], options.count}, std::vector<double>());
    for (index query = 0; query < out.shape[0]; ++query) {
      std::vector<index> rows;
      const double* const cell = &in[2](query, 0);
      reference::for_each_index(
          {1, in[3].shape[1], in[3].shape[2], in[3].shape[3]}, [&](index, auto... place) {
            const index at[] = {place...};
            for (int axis = 0; axis < 3; ++axis) {
              if (std::abs(at[axis] - static_cast<index>(cell[axis + 1])) > options.range[axis])
                return;
            }
            const auto row = static_cast<index>(in[3](cell[0], place...));
            if (row >= 0 &&
                points.squared_distance(row, &in[1](query, 0)) <= options.radius * options.radius)
              rows.push_back(row);
          });
      reference::append_rows(out, rows, options.count, 0, rows.empty() ? -1 : rows[0]);
    }
    return out;
  }

  static problem drawn(draw& d) {
    const shape grid{std::max<index>(d.extent(2, 2), 1), d.extent(3, 6), d.extent(5, 20),
                     d.extent(5, 20)};
    const index rows = d.extent(40, 900), asked = d.extent(9, 900);
    const strida::voxel_query_options options{
        {d.option({0, 1}, {-1}), d.option({1, 2}), d.option({0, 2, 1 << 30})},
        d.option({0.0, 4.0, 6.0}, {-1.0, double{NAN}}),
        d.extent(9, 16)};
    array table = d.multiples(grid, -2 - 0.5 * static_cast<double>(std::clamp<index>(rows, 0, 999)),
                              static_cast<double>(std::clamp<index>(rows, 0, 999) - 1), 1);
    array cells = d.multiples({d.agreeing(asked), 4}, -1, 5, 1);
    for (std::size_t i = 0; i < cells.values.size(); i += 4)
      cells.values[i] = static_cast<double>(d.rng.between(0, std::min<index>(grid[0], 9) - 1));
    if (!d.found.giant && asked > 0 && options.count > 0 && d.has_bad_value()) {
      if (table.values.empty() || d.rng.coin()) {
        cells(asked - 1, 0) = d.rng.among({-1.0, static_cast<double>(grid[0])});
      } else {
        std::fill_n(cells.values.begin(), 4, 0);
        table.values[0] = static_cast<double>(rows);
      }
    }
    return {
        .inputs = {cloud_of(d, {rows, d.agreeing(3)}),
                   cloud_of(d, {asked, 3}),
                   {cells, element::int32},
                   {table, element::int32}},
        .outputs = {{{asked, options.count}, element::int32}},
        .run = calling(options),
        .reference = [=](const arrays& in, const array&) { return arrays{expected(in, options)}; },
        .is_weighted = false};
  }

  /// Voxel R-CNN's head: 6 x 6 x 6 queries for each roi, at a level with a thirtieth of its voxels
  /// in use.
  static job rois(index times) {
    const shape grid = fit({1, 11, 400, 352});
    const index rows = fit(50000), asked = fit(21600 * times);
    const auto cell = [=](index i) {
      return noise{0, i % 4 == 0 ? 0.0F : 1.0F, 1}(i / 864 * 4 + i % 4);
    };
    std::vector<float> cells(4 * asked);
    for (index i = 0; i < 4 * asked; ++i)
      cells[i] = cell(i) * static_cast<float>(grid[i % 4] - 1) + (i % 4 == 0 ? 0 : uniform(-3, 3));
    const sample places = table({asked, 4}, [all = shared(cells)](index i) {
      return std::vector<float>(&(*all)[4 * i], &(*all)[4 * i] + 4);
    });
    const auto run = [](call& c) {
      const auto own = strida::cast<std::int32_t>(c.in<2, float>(2));
      c.store(strida::voxel_query(c.in<2, T>(0), c.in<2, T>(1), own, c.in<4, std::int32_t>(3),
                                  {4, 0.4, c.outputs[0].extents[1]}));
    };
    return {{random_values({rows, 3}), random_values({asked, 3}), places,
             random_values<std::int32_t>(grid, -29.0F * static_cast<float>(rows),
                                         static_cast<float>(rows) - 1)},
            {random_values<std::int32_t>({asked, fit(16)})},
            run,
            {},
            traffic::none};
  }

  static void timed(jobs& list) {
    list.time("voxel_query", forward_only, [](executor&) { return rois(batch_scale); });
    list.scale("voxel_query", "queries", rois);
  }
};

STRIDA_CASE(voxel_query, "voxel_query");

}  // namespace test::cases
