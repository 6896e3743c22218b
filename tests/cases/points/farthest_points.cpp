#include "cases/case.hpp"
#include "cases/points/clouds.hpp"
#include "cases/points/streets.hpp"
#include "reference/points.hpp"

namespace test::cases {

template <class T>
struct farthest_points_case {
  /// It takes one count from the first finite point, or a count and a start for each cloud.
  static problem drawn(draw& d) {
    const index clouds = d.is_wide() ? 1 : std::max<index>(d.extent(4, 4), d.found.giant ? -1 : 1);
    const index rows = d.extent(200, 4000), count = d.extent(30, 100);
    const bool each = d.flag() && !d.found.giant;
    const index total = each ? clouds * count : 0;
    const index fault = count > 0 && !d.found.giant && d.has_bad_value()
                            ? d.rng.between(1, each && rows > 0 ? 3 : 1)
                            : 0;
    const operand counts = counts_of(d, clouds, rows, fault == 1);
    operand starts = counts;
    for (double& start : starts.contents.values)
      start = fault == 2 ? d.rng.among({-1.0, start}) : std::floor(d.rng.uniform(0, start));
    return {
        .inputs = {cloud_of(d, {rows, width_of(d)}), counts,
                   counts_of(d, clouds, total, fault == 3), starts},
        .outputs = {{each ? shape{total} : shape{clouds, count}, element::int32}},
        .run =
            [=](call& c) {
              const auto stack = strida::stacked(c.in<2, T>(0), c.in<1, std::int32_t>(1));
              if (!each) return c.store(strida::farthest_points(stack, count));
              c.store(strida::farthest_points(stack, c.in<1, std::int32_t>(2), total,
                                              c.in<1, std::int32_t>(3)));
            },
        .reference =
            [=](const arrays& in, const array& d_out) {
              array out(d_out.shape, std::vector<double>());
              for (index i = 0, first = 0; i < clouds; first += static_cast<index>(in[1](i++))) {
                const reference::cloud points{in[0], first, first + static_cast<index>(in[1](i))};
                const auto own = each ? static_cast<index>(in[2](i)) : count;
                append_rows(out,
                            farthest_rows(points, own, each ? static_cast<index>(in[3](i)) : 0),
                            own, 0, -1);
              }
              return arrays{out};
            },
        .is_weighted = false};
  }

  static job sampling(const sample& clouds, index count) {
    return {{clouds},
            {random_values<std::int32_t>({clouds.extents[0], count})},
            [=](call& c) { c.store(strida::farthest_points(c.in<3, T>(0), count)); },
            {},
            traffic::none};
  }

  static void timed(jobs& list) {
    list.time("farthest_points", forward_only,
              sampling(thin_clouds(fit(on_gpu ? 8 : 1), fit(16384)), fit(4096)));
    list.time("farthest_points/D64", forward_only,
              sampling(random_values(fit({on_gpu ? 8 : 1, 4096, 64})), fit(512)));
    list.scale("farthest_points, a quarter", "points", [](index t) {
      const sample cloud = streets(t).cloud();
      return sampling(cloud, cloud.extents[1] / 4);
    });
    list.scale("farthest_points 512, D64", "points", [](index t) {
      return sampling(random_values({1, 4096 * t, 64}), 512);
    });
    for (const scene& cloud : skewed_clouds) {
      list.scale(std::string("farthest_points, all, ") + cloud.name, "points", [=](index t) {
        return sampling(cloud.rows({1, 10000 * t, 3}), 10000 * t);
      });
    }
  }
};

template <class T>
struct farthest_points_by_distance_case {
  static runner calling(index count) {
    return [=](call& c) { c.store(strida::farthest_points_by_distance(c.in<3, T>(0), count)); };
  }

  static problem drawn(draw& d) {
    // A wide matrix would be a giant, and a wide count takes the emulator minutes.
    const index clouds = d.is_wide() ? 2 : d.extent(3, 4),
                size = d.is_wide() ? 3 : d.extent(20, 300),
                count = d.is_wide() ? 5 : d.extent(9, 100);
    return {.inputs = {{d.data({clouds, size, d.agreeing(size)}, 0.125)}},
            .outputs = {{{clouds, count}, element::int32}},
            .run = calling(count),
            .reference =
                [=](const arrays& in, const array& d_out) {
                  array out(d_out.shape, std::vector<double>());
                  for (index i = 0; i < clouds; ++i)
                    append_rows(
                        out,
                        reference::farthest_rows({in[0], i * size, (i + 1) * size}, count, 0, true),
                        count, i * size, 0);
                  return arrays{out};
                },
            .is_weighted = false};
  }

  /// 3DSSD's second level.
  static job sampling(index clouds) {
    return {{random_values(fit({clouds, 4096, 4096}))},
            {random_values<std::int32_t>(fit({clouds, 512}))},
            calling(fit(512)),
            {},
            traffic::none};
  }

  static void timed(jobs& list) {
    list.time("farthest_points_by_distance", forward_only, sampling(on_gpu ? 8 : 1));
    list.scale("farthest_points_by_distance", "clouds", sampling);
  }
};

STRIDA_CASE(farthest_points, "farthest_points farthest_points_each");
STRIDA_CASE(farthest_points_by_distance, "farthest_points_by_distance");

}  // namespace test::cases
