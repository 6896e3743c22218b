#include <cmath>

#include "cases/case.hpp"
#include "cases/groups/indices.hpp"
#include "reference/linear.hpp"

namespace test::cases {

/// Six cameras' frustums, as (camera, depth, row, column). Their rays fan out from the middle.
struct frustum {
  index depths = fit(118), rows = fit(32), cols = fit(88), side = fit(360);

  STRIDA_HOST_DEVICE index size() const { return 6 * depths * rows * cols; }

  STRIDA_HOST_DEVICE index pixel(index point) const {
    return point / (depths * rows * cols) * rows * cols + point % (rows * cols);
  }

  STRIDA_HOST_DEVICE index cell(index point) const {
    const index ray = point / (depths * rows * cols) * cols + point % cols;
    const index step = point / (rows * cols) % depths;
    const float angle = 6.283F * static_cast<float>(ray) / static_cast<float>(6 * cols);
    const float reach = 0.49F * static_cast<float>(step) / static_cast<float>(depths);
    const auto along = [&](float share) {
      return static_cast<index>((0.5F + reach * share) * static_cast<float>(side));
    };
    return along(cosf(angle)) * side + along(sinf(angle));
  }
};

struct ranks_of {
  frustum points;
  int which;

  STRIDA_HOST_DEVICE index operator()(index point) const {
    return which == 0 ? point : which == 1 ? points.pixel(point) : points.cell(point);
  }
};

inline index at_least_one(draw& d, index most, index large) {
  const index extent = d.extent(most, large);
  return d.found.giant ? extent : std::max<index>(extent, 1);
}

/// (B, D, H, W).
inline shape bev_grid(draw& d) {
  return {at_least_one(d, 2, 2), at_least_one(d, 2, 2), at_least_one(d, 4, 20),
          at_least_one(d, 5, 20)};
}

inline index cells_of(const shape& grid) {
  return times(times(grid[0], grid[1]), times(grid[2], grid[3]));
}

inline shape pooled_shape(const shape& grid, index channels) {
  return {grid[0], channels, grid[1], grid[2], grid[3]};
}

inline std::string label_of_frustum(const frustum& points) {
  return label_of(points.depths, points.rows, points.cols, points.side, fit(80));
}

template <class T>
struct bev_pool_case {
  static void pool(call& c, const auto& cells, const shape& grid) {
    c.both_ways(strida::bev_pool(c.marked<2, T>(0), cells, dims_of<4>(grid)));
  }

  static problem drawn(draw& d) {
    const shape grid = bev_grid(d);
    const index rows = d.extent(70, 9000), channels = d.extent(19, 12);
    // They are (h, w, d, b), and a few lie outside.
    const shape limits{grid[2], grid[3], grid[1], grid[0]};
    array coordinates = d.multiples({rows, d.agreeing(4)}, 0, 1, 0x1p-20);
    for (std::size_t i = 0; i < coordinates.values.size(); ++i)
      coordinates.values[i] =
          std::floor((1.1 * coordinates.values[i] - 0.05) *
                     static_cast<double>(std::min<index>(limits[i % 4], 1 << 20)));
    return {
        .inputs = {differentiable(d.data({d.agreeing(rows), channels})),
                   {coordinates, element::int32, false, true}},
        .outputs = {{pooled_shape(grid, channels)}},
        .run =
            [=](call& c) {
              const auto keys = strida::bev_cells(c.in<2, std::int32_t>(1), dims_of<4>(grid));
              auto& cells = c.once([&] {
                return strida::reserve_segments(c.ex, rows, cells_of(grid), {.drop_outside = true});
              });
              strida::update_segments(c.ex, cells, keys);
              pool(c, cells, grid);
            },
        .reference =
            [=](const arrays& in, const array& d_out) {
              const auto result =
                  reference::linear(in[0], d_out, [&](array& y, const array& x, const auto& visit) {
                    reference::for_each_index(
                        {rows, channels, 1, 1}, [&](index p, index c, auto...) {
                          const double* const at = &in[1](p, 0);
                          const auto is_inside = [](double place, index limit) {
                            return place >= 0 && place < static_cast<double>(limit);
                          };
                          if (std::equal(at, at + 4, limits.begin(), is_inside))
                            visit(y(at[3], c, at[2], at[0], at[1]), x(p, c), 1);
                        });
                  });
              return arrays{result.out, result.d_input};
            },
        .is_weighted = false};
  }

  static job pooling(executor& ex, const sample& of_cell, const shape& grid) {
    return {{differentiable(random_values({of_cell.extents[0], fit(80)}))},
            {random_values(pooled_shape(grid, fit(80)))},
            [=, cells = segments_of<std::int32_t>(ex, of_cell, cells_of(grid))](call& c) {
              pool(c, *cells, grid);
            },
            label_of_frustum({})};
  }

  static void timed(jobs& list) {
    list.time("bev_pool/v1", {}, [](executor& ex) {
      const frustum points;
      return pooling(ex, generated<std::int32_t>({points.size()}, ranks_of{points, 2}),
                     {1, 1, points.side, points.side});
    });
    list.scale("bev_pool C80", "rows, cells", [](executor& ex, index t) {
      return pooling(ex, random_indices(200000 * t, 16384 * t), {1, 1, 128 * t, 128});
    });
  }
};

template <class T>
struct bev_pool_v2_case {
  /// The properties take the wider type, which holds more bad ranks.
  using rank = std::conditional_t<is_timing, std::int32_t, std::int64_t>;

  static runner calling(const shape& grid) {
    return [=](call& c) {
      c.both_ways(strida::bev_pool_v2(c.marked<1, T>(0), c.marked<2, T>(1), c.in<1, rank>(2),
                                      c.in<1, rank>(3), c.in<1, rank>(4), dims_of<4>(grid)));
    };
  }

  static problem drawn(draw& d) {
    const shape grid = bev_grid(d);
    const index cells = cells_of(grid);
    const index depths = at_least_one(d, 30, 6000), pixels = at_least_one(d, 9, 200),
                entries = d.extent(70, 9000), channels = d.extent(19, 12);
    arrays ranks{indices_below(d, entries, depths), indices_below(d, d.agreeing(entries), pixels),
                 indices_below(d, entries, cells)};
    if (!ranks[0].values.empty() && channels > 0 && !d.found.giant && d.has_bad_value()) {
      const index which = d.rng.between(0, 2);
      put_outside(d, ranks[which], shape{depths, pixels, cells}[which]);
    }
    return {.inputs = {differentiable(d.data({depths})),
                       differentiable(d.data({pixels, channels})),
                       {ranks[0], element::int64},
                       {ranks[1], element::int64},
                       {ranks[2], element::int64}},
            .outputs = {{pooled_shape(grid, channels)}},
            .run = calling(grid),
            .reference =
                [=](const arrays& in, const array& d_out) {
                  arrays sums{array(d_out.shape), array(in[0].shape), array(in[1].shape)};
                  const index plane = cells / grid[0];
                  reference::for_each_index(
                      {entries, channels, 1, 1}, [&](index p, index c, auto...) {
                        const auto cell = static_cast<index>(in[4](p));
                        const index at = (cell / plane * channels + c) * plane + cell % plane;
                        sums[0].values[at] += in[0](in[2](p)) * in[1](in[3](p), c);
                        sums[1](in[2](p)) += d_out.values[at] * in[1](in[3](p), c);
                        sums[2](in[3](p), c) += d_out.values[at] * in[0](in[2](p));
                      });
                  return sums;
                },
            .conditioning = {spread({entries}), spread({entries, channels}), spread({entries})}};
  }

  static job lifting(index pixels, const sample& of_depth, const sample& of_pixel,
                     const sample& of_cell, const shape& grid) {
    return {{differentiable(random_values(of_depth.extents)),
             differentiable(random_values({pixels, fit(80)})), of_depth, of_pixel, of_cell},
            {random_values(pooled_shape(grid, fit(80)))},
            calling(grid),
            label_of_frustum({})};
  }

  static void timed(jobs& list) {
    const frustum points;
    const auto ranks = [&](int which) {
      return generated<rank>({points.size()}, ranks_of{points, which});
    };
    list.time("bev_pool/v2", {},
              lifting(6 * points.rows * points.cols, ranks(0), ranks(1), ranks(2),
                      {1, 1, points.side, points.side}));
    list.scale("bev_pool_v2 C80", "entries, pixels, cells", [](index t) {
      const auto below = [=](index end) { return random_indices<rank>(200000 * t, end * t); };
      return lifting(4224 * t, below(200000), below(4224), below(16384), {1, 1, 128 * t, 128});
    });
  }
};

STRIDA_CASE(bev_pool, "bev_segments bev_pool");
STRIDA_CASE(bev_pool_v2, "bev_pool_v2");

}  // namespace test::cases
