#include <cmath>

#include "cases/case.hpp"
#include "cases/points/streets.hpp"
#include "cases/sparse/sites.hpp"
#include "reference/expressions.hpp"
#include "reference/segments.hpp"
#include "reference/voxels.hpp"

namespace test::cases {

enum class by_voxel { mean, max, points };

/// A map, in the exact and the reserved form, and the points' features by voxel.
template <class T, by_voxel Kind>
struct voxelizing {
  static constexpr bool lists = Kind == by_voxel::points;

  static void gather(call& c, const auto& map, index most) {
    if constexpr (Kind == by_voxel::mean)
      c.both_ways(strida::voxel_mean(c.marked<2, T>(0), map, most));
    if constexpr (Kind == by_voxel::max)
      c.both_ways(strida::voxel_max(c.marked<2, T>(0), map, most));
    if constexpr (lists) c.both_ways(strida::voxel_points(c.marked<2, T>(0), map, most));
  }

  static reference::unary_result gathered(const reference::voxels& voxels, const array& x,
                                          const array& d_out, index most) {
    if (Kind != by_voxel::max) return voxels.features(x, d_out, most);
    array groups = voxels.voxel_of;
    for (const std::vector<index>& members : voxels.members) {
      for (index late = most; late < std::ssize(members); ++late) groups(members[late]) = -1;
    }
    const auto result = reference::reduce_segments(x, groups, d_out, reference::reduction::max);
    return {result.out, result.d_values};
  }

  static problem drawn(draw& d) {
    strida::voxel_options options{};
    reference::voxel_grid grid{};
    for (int axis = 0; axis < 3; ++axis) {
      grid.size[axis] = d.rng.among({0.5, 1.0, 4.0});
      grid.start[axis] = d.rng.among({-4.0, -0.5});
      grid.cells[axis] = d.is_large() ? 30 : d.rng.among({1.0, 3.0, 8.0, 0x1p20});
      options.voxel_size[axis] = grid.size[axis];
      options.range[axis] = grid.start[axis];
      options.range[axis + 3] = grid.start[axis] + grid.size[axis] * grid.cells[axis];
    }
    options.voxel_size[1] =
        d.option<double>({options.voxel_size[1]}, {0, -1, NAN, INFINITY, 1e-40});
    options.range[5] = d.option<double>({options.range[5]}, {-9, NAN, INFINITY, 1e30});
    options.max_voxels = d.is_large()  ? 9000
                         : d.is_wide() ? 2
                                       : d.option<index>({0, 1, 7, 90}, {-1, index{1} << 31});
    options.sorted = d.flag();
    const bool fixed = d.flag();
    const index count = d.extent(60, 60000);
    const index fields = d.option({3, 4, 5}, {0, 2});
    array points = d.multiples({count, fields}, -4.5, d.is_large() ? 14 : 4.5, 0.25);
    points = d.spoiled(std::move(points), meaning::all);
    const shape features{d.agreeing(count), d.extent(5, 4)};
    const index most = d.option<index>({1, 2, 5}, {0, -1});

    index rows = d.found.invalid ? 1 : options.max_voxels;
    if (!fixed && !d.found.invalid && !is_giant(points.shape))
      rows = std::ssize(reference::voxels(points, grid, rows, rows).members);
    std::vector<output> outputs = with_report(
        lists ? shape{rows, std::max<index>(most, 0), features[1]} : shape{rows, features[1]});
    outputs.insert(
        outputs.end(),
        {{{count}, element::int32}, {{rows}, element::int32}, {{count, 3}, element::int32}});
    return {.inputs = {differentiable(d.data(features, Kind == by_voxel::max ? 0.25 : 0x1p-20)),
                       {points}},
            .outputs = outputs,
            .run =
                [=](call& c) {
                  const auto scan = c.in<2, T>(1);
                  const auto use = [&](const auto& map) {
                    gather(c, map, most);
                    c.store(map.voxel_of_point(), 4);
                    c.store(map.point_counts(), 5);
                    c.store(strida::voxel_coordinates(scan, options), 6);
                    report(c, map.sites());
                  };
                  if (!fixed) return use(strida::voxelize(c.ex, scan, options));
                  auto& map = c.once([&] { return strida::reserve_voxels(c.ex, count, options); });
                  strida::update_voxels(c.ex, map, scan);
                  use(map);
                },
            .reference =
                [=](const arrays& in, const array& d_out) {
                  const reference::voxels voxels(in[1], grid, options.max_voxels, rows,
                                                 options.sorted);
                  const auto result = gathered(voxels, in[0], d_out, most);
                  return arrays{result.out,
                                voxels.sites,
                                array({}, static_cast<double>(voxels.members.size())),
                                array({}, voxels.overflows ? 1.0 : 0.0),
                                voxels.voxel_of,
                                voxels.counts,
                                reference::tabulate({count, 3},
                                                    [&](const shape& at) {
                                                      const auto cell = grid.locate(in[1], at[0]);
                                                      return cell ? (*cell)[at[1]] : -1;
                                                    }),
                                result.d_input};
                },
            .is_weighted = false,
            .allocates = !fixed};
  }

  static constexpr index rings = fit(64), steps = fit(4096);

  /// Rings on uneven ground, or as many points in one voxel.
  static sample ring_scan(bool crowded) {
    return table({rings * steps, 3}, [=](index point) -> std::vector<float> {
      if (crowded) return {0.05F, 0.05F, 0.05F};
      const index ring = point / steps;
      const float radius = 3 + 47 * static_cast<float>(ring) / rings;
      const float angle = 6.283F * static_cast<float>(point % steps) / steps;
      const float x = radius * std::cos(angle);
      return {x, radius * std::sin(angle), std::sin(x / 3) - 1};
    });
  }

  static void time_features(jobs& list, const std::string& name, bool crowded, index channels) {
    list.time(name + "/C" + std::to_string(channels), {}, [=](executor& ex) {
      const made_sample scan(ex, ring_scan(crowded));
      const auto map = shared(strida::voxelize(ex, scan.view<2, const T>(), example::street));
      ex.synchronize();
      const index voxels = map->sites().size();
      return job{{differentiable(random_values({rings * steps, channels}))},
                 {random_values(lists ? shape{voxels, 10, channels} : shape{voxels, channels})},
                 [=](call& c) { gather(c, *map, lists ? 10 : INT32_MAX); },
                 label_of(rings, steps, channels)};
    });
  }

  /// A job that `waits` makes an exact map, and the others update a reserved one.
  static job mapping(const sample& points, const strida::voxel_options& options, bool waits) {
    return {{points},
            {},
            [=](call& c) {
              if (waits) return void(strida::voxelize(c.ex, c.in<2, T>(0), options));
              auto& map = c.once(
                  [&] { return strida::reserve_voxels(c.ex, c.inputs[0].extents[0], options); });
              strida::update_voxels(c.ex, map, c.in<2, T>(0));
            },
            label_of(rings, steps, 0),
            traffic::none};
  }

  static void timed(jobs& list) {
    if (Kind != by_voxel::mean)
      return time_features(list, lists ? "voxel_points/scan" : "voxel_max/scan", false,
                           lists ? 4 : 64);
    strida::voxel_options reserved = example::street;
    reserved.max_voxels = rings * steps;
    for (const bool crowded : {false, true}) {
      const std::string name = crowded ? "one_voxel" : "scan";
      list.time("voxelize/" + name, forward_only, mapping(ring_scan(crowded), reserved, false));
      for (const index channels : {4, 64})
        time_features(list, "voxel_mean/" + name, crowded, channels);
    }
    list.time("voxelize/scan_waits", forward_only,
              mapping(ring_scan(false), example::street, true));
    list.scale("voxelize", "points, range", [](index t) {
      const streets scan(t);
      sample points = scan.cloud();
      points.extents.erase(points.extents.begin());
      return mapping(points, scan.options, true);
    });
  }

  /// A point on a boundary is in the next voxel. A product with these sizes' reciprocals falls
  /// short.
  static void edges([[maybe_unused]] executor& ex) {
    if constexpr (Kind == by_voxel::mean) {
      const strida::voxel_options options{{41, 47, 49}, {0, 0, 0, 205, 235, 245}};
      const placed<T, 2> points(ex, array({3, 3}, {41, 47, 49, 82, 94, 98, 164, 188, 196}));
      check_values(values_of(ex, strida::voxel_coordinates(points.view, options)),
                   {1, 1, 1, 2, 2, 2, 4, 4, 4});
      const auto map = strida::voxelize(ex, points.view, options);
      check_values(values_of(ex, map.sites().coordinates()), {0, 1, 1, 1, 0, 2, 2, 2, 0, 4, 4, 4});
    }
  }
};

STRIDA_CASE_OF(voxel_mean, "voxel_coordinates voxel_map voxel_features voxel_segments",
               voxelizing<T, by_voxel::mean>);
STRIDA_CASE_OF(voxel_max, "voxel_map voxel_segments", voxelizing<T, by_voxel::max>);
STRIDA_CASE_OF(voxel_points, "voxel_map voxel_features", voxelizing<T, by_voxel::points>);

}  // namespace test::cases
