#include <complex>

#include "cases/case.hpp"
#include "cases/points/clouds.hpp"
#include "cases/points/streets.hpp"

namespace test::cases {

/// Clouds and boxes, where no rounding decides which cell holds a point.
template <class T>
struct boxed_points {
  index clouds, size, count;
  strida::box_map_options options;
  operand points, boxes;

  boxed_points(draw& d, const strida::dims<3>& cells)
      : clouds(d.extent(2, 2)),
        size(d.extent(60, 4000)),
        count(d.extent(9, 30)),
        options{cells, d.flag()},
        points{d.spoiled(d.multiples({clouds, size, d.agreeing(3)}, -4, 4, 0.25),
                         meaning::only_non_finite)},
        boxes{d.multiples({d.agreeing(clouds), count, d.agreeing(7)}, -3, 3, 0.5)} {
    // Unturned boxes put many points on a face, or between two cells.
    for (index i = 0; i < std::ssize(boxes.contents.values); ++i) {
      double& field = boxes.contents.values[i];
      if (i % 7 >= 3 && i % 7 < 6) field = d.rng.among({0.0, 3.0, 6.0, 6.0});
      if (i % 14 == 6) field = 0;
    }
    if (d.found.giant || d.found.invalid) return;
    for (index row = 0; row < clouds * size; ++row) {
      for (index box = row / size * count; box < (row / size + 1) * count; ++box) {
        if (cell_of(points.contents, row, boxes.contents, box) == undecided)
          points.contents.values[3 * row + 2] = 99;
      }
    }
  }

  static constexpr index outside = -1, undecided = -2;

  index cell_of(const array& xyz, index row, const array& solids, index number) const {
    const double* const point = &xyz.values[3 * row];
    const double* const box = &solids.values[7 * number];
    const auto local =
        std::complex(point[0] - box[0], point[1] - box[1]) * std::polar(1.0, -box[6]);
    const double from_corner[] = {local.real() + box[3] / 2, local.imag() + box[4] / 2,
                                  point[2] - box[2] + (options.z_at_bottom ? 0 : box[5] / 2)};
    if (!(from_corner[2] >= 0 && from_corner[2] <= box[5])) return outside;
    bool inside = true;
    for (int axis = 0; axis < 3; ++axis) {
      const auto cells = static_cast<double>(options.cells[axis]);
      const double place = from_corner[axis] / box[3 + axis] * cells;
      if (axis < 2 && box[6] != 0 &&
          (std::abs(place - std::round(place)) < 1e-4 || std::abs(from_corner[axis]) < 1e-4))
        return undecided;
      inside = inside && (axis == 2 || (place > 0 && place < cells));
      number = number * options.cells[axis] +
               (inside && place > 0 ? static_cast<index>(std::min(place, cells - 1)) : 0);
    }
    return inside ? number : outside;
  }

  /// Each cell's points, from the first `capacity` pairs.
  std::vector<std::vector<index>> members(const array& xyz, const array& solids,
                                          index capacity = INT64_MAX) const {
    std::vector<std::vector<index>> lists(clouds * count * strida::detail::product(options.cells));
    for (index row = 0; row < clouds * size; ++row) {
      for (index box = row / size * count; box < (row / size + 1) * count; ++box) {
        if (const index cell = cell_of(xyz, row, solids, box); cell >= 0 && capacity-- > 0)
          lists[cell].push_back(row);
      }
    }
    return lists;
  }
};

/// 128 boxes of a car's size about points of each of `times` streets.
inline std::vector<sample> cars_in_streets(index times) {
  const auto scene = shared(streets(times));
  sample cloud = scene->cloud();
  cloud.extents[1] = fit(cloud.extents[1]);
  return {cloud, table({1, fit(128 * times), 7}, [scene](index) -> std::vector<float> {
            const example::point& at = scene->points[engine() % scene->points.size()];
            return {at[0], at[1], at[2], 4.2F, 1.9F, 1.7F, uniform(-3.1F, 3.1F)};
          })};
}

template <class T>
struct roiaware_pool3d_case {
  static arrays expected(const std::vector<std::vector<index>>& cells, const array& x,
                         const array& d_out, const strida::roiaware_pool3d_options& options) {
    arrays all{array(d_out.shape), array(x.shape)};
    for (index i = 0; i < std::ssize(d_out.values); ++i) {
      const index c = i % x.shape[1];
      std::vector<index> rows = cells[i / x.shape[1]];
      rows.resize(std::min<index>(std::ssize(rows), options.max_points));
      if (options.mode == strida::pool_mode::max) {
        std::erase_if(rows, [&](index row) { return !(x(row, c) > -INFINITY); });
        if (!rows.empty())
          rows = {*std::ranges::max_element(rows, {}, [&](index row) { return x(row, c); })};
      }
      for (const index row : rows) {
        all[0].values[i] += x(row, c) / static_cast<double>(rows.size());
        all[1](row, c) += d_out.values[i] / static_cast<double>(rows.size());
      }
    }
    return all;
  }

  static problem drawn(draw& d) {
    const boxed_points<T> scene(
        d, {d.option({1, 2, 3}, {0}), d.option({1, 2}), d.option({1, 4}, {1 << 30, -1})});
    const strida::roiaware_pool3d_options pooling{d.choice<strida::pool_mode>(2),
                                                  d.option({1, 3, 1 << 30}, {0})};
    if (scene.options.cells[2] == 1 << 30) d.found.giant = true;
    const index channels = d.extent(19, 12), boxes = times(scene.clouds, scene.count);
    const index capacity = d.flag() ? d.rng.between(0, 60) : -1;
    const strida::box_map_options options = scene.options;
    return {.inputs = {differentiable(
                           d.data({d.agreeing(times(scene.clouds, scene.size)), channels}, 0.25)),
                       scene.points, scene.boxes},
            .outputs = {{{boxes, options.cells[0], options.cells[1], options.cells[2], channels}},
                        {{}, element::int32}},
            .run =
                [=](call& c) {
                  const auto points = c.in<3, T>(1), solids = c.in<3, T>(2);
                  const auto use = [&](const auto& map) {
                    c.both_ways(strida::roiaware_pool3d(c.marked<2, T>(0), map, pooling));
                    c.store(map.overflow(), 1);
                  };
                  if (capacity < 0) {
                    const auto map = strida::make_box_map(c.ex, points, solids, options);
                    use(map);
                    return c.ex.synchronize();  // The map is about to be freed.
                  }
                  auto& map = c.once([&] {
                    return strida::reserve_box_map(c.ex, points, solids, options, capacity);
                  });
                  strida::update_box_map(c.ex, map, points, solids);
                  use(map);
                },
            .reference =
                [=](const arrays& in, const array& d_out) {
                  const auto whole = scene.members(in[1], in[2]);
                  const auto kept = capacity < 0 ? whole : scene.members(in[1], in[2], capacity);
                  const arrays all = expected(kept, in[0], d_out, pooling);
                  return arrays{all[0], array({}, kept == whole ? 0.0 : 1.0), all[1]};
                },
            .allocates = capacity < 0};
  }

  /// Part-A2's head. The forward pass includes the map.
  static job head(index times) {
    std::vector<sample> given = cars_in_streets(times);
    const index side = fit(14), boxes = given[1].extents[1], points = given[0].extents[1];
    given.insert(given.begin(), differentiable(random_values({points, fit(16)})));
    const auto run = [=](call& c) {
      auto& map = c.once([&] {
        return strida::reserve_box_map(c.ex, c.in<3, T>(1), c.in<3, T>(2), {side}, 4 * points);
      });
      if (c.wanted != pass::backward)
        strida::update_box_map(c.ex, map, c.in<3, T>(1), c.in<3, T>(2));
      c.both_ways(strida::roiaware_pool3d(c.marked<2, T>(0), map, {.max_points = 127}));
    };
    return {given, {random_values({boxes, side, side, side, fit(16)})}, run};
  }

  static void timed(jobs& list) {
    list.time("roiaware_pool3d/C16", {}, [](executor&) { return head(1); });
    list.scale("roiaware_pool3d C16", "points, boxes", head);
  }

  /// Boxes that are huge, far or not finite leave the others' points as they are.
  static void edges(executor& ex) {
    if (strida::detail::assumes_no_nan) return;
    const placed<T, 2> points(ex, array({3, 3}, {0, 0, 0, 9, 0, 0, NAN, 0, 0}));
    const placed<T, 2> boxes(
        ex, array({5, 7}, {0, 0, 0, 2,   2,   2, 1, NAN, 0, 0, 2, 2, 2, 0, 0, 0, 0,  INFINITY,
                           2, 2, 0, 6e4, 6e4, 0, 2, 2,   2, 0, 0, 0, 0, 2, 2, 2, NAN}));
    const auto map = strida::make_box_map(ex, points.view, boxes.view);
    check_values(values_of(ex, map.point_counts()), {1, 0, 2, 0, 0});
  }
};

template <class T>
struct roipoint_pool3d_case {
  static runner calling(const strida::box_map_options& options, index count) {
    return [=](call& c) {
      const auto map = strida::make_box_map(c.ex, c.in<3, T>(0), c.in<3, T>(1), options);
      c.store(strida::roipoint_pool3d(c.in<3, T>(0), c.in<3, T>(2), map, count));
      c.ex.synchronize();  // The map is about to be freed.
    };
  }

  static problem drawn(draw& d) {
    const boxed_points<T> scene(d, {1, 1, d.option({1}, {2})});
    const index count = d.extent(12, 100), channels = d.extent(9, 20);
    const shape out{scene.clouds, scene.count, count,
                    is_giant({channels}) ? channels : 3 + channels};
    const shape features{scene.clouds, d.agreeing(scene.size), channels};
    return {.inputs = {scene.points, scene.boxes, {d.data(features)}},
            .outputs = {{out}},
            .run = calling(scene.options, count),
            .reference =
                [=](const arrays& in, const array&) {
                  const auto lists = scene.members(in[0], in[1]);
                  array pooled(out);
                  reference::for_each_index(out, [&](index b, index t, index s, index c) {
                    const std::vector<index>& rows = lists[b * scene.count + t];
                    if (rows.empty()) return;
                    const index row = rows[s % std::ssize(rows)] - b * scene.size;
                    pooled(b, t, s, c) = c < 3 ? in[0](b, row, c) : in[2](b, row, c - 3);
                  });
                  return arrays{pooled};
                },
            .is_weighted = false,
            .allocates = true};
  }

  static job head(index times) {
    std::vector<sample> given = cars_in_streets(times);
    given.push_back(random_values({1, given[0].extents[1], fit(16)}));
    return {given,
            {random_values({1, given[1].extents[1], fit(512), 3 + fit(16)})},
            calling({}, fit(512))};
  }

  static void timed(jobs& list) {
    list.time("roipoint_pool3d/C16", forward_only, [](executor&) { return head(1); });
    list.scale("roipoint_pool3d C16", "points, boxes", head);
  }
};

STRIDA_CASE(roiaware_pool3d, "box_map roiaware_pool3d");
STRIDA_CASE(roipoint_pool3d, "roipoint_pool3d");

}  // namespace test::cases
