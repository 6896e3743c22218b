#include "cases/case.hpp"
#include "cases/points/clouds.hpp"
#include "cases/points/streets.hpp"
#include "reference/points.hpp"

namespace test::cases {

template <class T>
struct farthest_points_case {
  static problem drawn(draw& d) {
    const index clouds = d.is_wide() ? 1 : std::max<index>(d.extent(4, 4), d.found.giant ? -1 : 1);
    const index rows = d.extent(200, 4000), count = d.extent(30, 100);
    const bool wrong = count > 0 && !d.found.giant && d.has_bad_value();
    return {.inputs = {cloud_of(d, {rows, d.agreeing(3)}), counts_of(d, clouds, rows, wrong)},
            .outputs = {{{clouds, count}, element::int32}},
            .run =
                [=](call& c) {
                  c.store(strida::farthest_points(
                      strida::stacked(c.in<2, T>(0), c.in<1, std::int32_t>(1)), count));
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
    list.scale("farthest_points, a quarter", "points", [](index t) {
      const sample cloud = streets(t).cloud();
      return sampling(cloud, cloud.extents[1] / 4);
    });
    for (const scene& cloud : skewed_clouds) {
      list.scale(std::string("farthest_points, all, ") + cloud.name, "points", [=](index t) {
        return sampling(cloud.rows({1, 10000 * t, 3}), 10000 * t);
      });
    }
  }
};

STRIDA_CASE(farthest_points, "farthest_points");

}  // namespace test::cases
