// Sites, pooling, convolution and voxels, in both the exact and the reserved form.

#include "reference/sparse.hpp"

#include <set>

#include "properties/draw.hpp"
#include "reference/expressions.hpp"
#include "reference/linear.hpp"
#include "reference/sparse_conv.hpp"
#include "reference/voxels.hpp"

namespace test::properties {
namespace {

using reference::site;
using sites_type = strida::sparse_sites<executor::space>;

strida::dims<4> dims_of(const site& grid) { return {grid[0], grid[1], grid[2], grid[3]}; }

/// Distinct sites in any order, near the origin if the grid is vast.
array sites_on(draw& d, const site& grid, index large = 12000) {
  std::set<site> distinct;
  const index attempts = d.is_large() ? large : d.is_wide() ? 3 : d.rng.among({0, 1, 9, 60});
  for (index i = 0; i < attempts && std::ranges::min(grid) > 0; ++i) {
    site at;
    for (int axis = 0; axis < 4; ++axis)
      at[axis] = static_cast<index>(
          d.rng.uniform(0, static_cast<double>(is_giant({grid[axis]}) ? 9 : grid[axis])));
    distinct.insert(at);
  }
  std::vector<site> list(distinct.begin(), distinct.end());
  if (d.rng.coin()) d.rng.shuffle(list);
  if (list.size() > 1 && d.has_bad_value()) {
    const index axis = d.rng.between(0, 3);
    list[0] = list.back();
    list[0][axis] = d.rng.among({list[0][axis], index{-1}, grid[axis], index{1} << 32, INT64_MIN});
  }
  array coordinates({std::ssize(list), 4});
  for (std::size_t i = 0; i < coordinates.values.size(); ++i)
    coordinates.values[i] = static_cast<double>(list[i / 4][i % 4]);
  return coordinates;
}

/// Writes the coordinates, the count and the overflow to outputs 1 to 3.
void report(call& c, const sites_type& sites) {
  strida::assign(c.ex, c.out<2, std::int64_t>(1), sites.coordinates());
  strida::assign(c.ex, c.out<0, std::int32_t>(2), sites.count());
  strida::assign(c.ex, c.out<0, std::int32_t>(3), sites.overflow());
  if (!c.reserved) c.ex.synchronize();  // The sites are about to be freed.
}

std::vector<output> with_report(shape values) {
  const index rows = values[0];
  return {
      {std::move(values)}, {{rows, 4}, element::int64}, {{}, element::int32}, {{}, element::int32}};
}

problem sparse_pooled(draw& d) {
  site grid{d.extent(3, 2)};
  reference::window window{};
  strida::pool_map_options options;
  options.ceil_mode = window.ceil_mode = d.flag();
  for (int axis = 0; axis < 3; ++axis) {
    // One axis in three may break a rule.
    const auto number = [&](std::initializer_list<index> valid, index least) {
      return d.option<index>({d.rng.among(valid)}, {least - 1, index{1} << 31});
    };
    const bool tested = axis == 1;
    options.kernel_size[axis] = window.kernel[axis] =
        tested ? number({1, 2, 3, 4}, 1) : d.option({1, 2, 3});
    options.stride[axis] = window.stride[axis] =
        tested ? number({1, 2, 3}, 1) : d.option({1, 2, 4});
    options.padding[axis] = window.padding[axis] = tested ? number({0, 1, 5}, 0) : d.option({0, 1});
    options.dilation[axis] = window.dilation[axis] =
        tested ? number({1, 1, 2, 3}, 1) : d.option({1, 1, 2});
    const index room = d.extent(6, 30);
    const index span = d.found.invalid ? 1 : window.dilation[axis] * (window.kernel[axis] - 1) + 1;
    grid[axis + 1] = is_giant({room}) ? room : room + span;
  }
  options.same_padding = window.same = !d.found.invalid && d.option({0, 0, 1}) == 1;
  if (window.same) options.padding = d.option({0}, {1});
  const strida::sparse_max_pool3d_options how{d.flag(), d.choice<strida::ties>(2)};
  const array coordinates = sites_on(d, grid);
  const index count = coordinates.shape[0];
  const bool describable = !d.found.invalid && !d.found.bad_value && !d.found.giant;
  auto windows =
      describable ? reference::find_windows(coordinates, grid, window) : reference::windows();
  const index needed = std::ssize(windows);
  const bool fixed = count > 0 && (d.flag() || d.found.giant || d.found.bad_value);
  const index rows = fixed ? d.rng.between(needed / 2, needed + 3) : needed;
  windows.resize(std::min(rows, needed));
  const index channels = d.extent(19, 16);
  return {.inputs = {differentiable(d.data({d.agreeing(count), channels}, 0.5)),
                     {coordinates, element::int64},
                     {array({}, static_cast<double>(count)), element::int32}},
          .outputs = with_report({rows, channels}),
          .run =
              [=](call& c) {
                const auto pool = [&](const auto& map) {
                  c.both_ways(strida::sparse_max_pool3d(c.marked<2>(0), map, how));
                  report(c, map.output());
                };
                const auto given = c.in<2, std::int64_t>(1);
                if (!fixed) {
                  const auto sites = strida::make_sites(c.ex, given, dims_of(grid));
                  return pool(strida::make_pool_map(c.ex, sites, options));
                }
                auto& kept = c.once([&] {
                  auto sites = strida::reserve_sites(c.ex, dims_of(grid), count);
                  auto map = strida::reserve_pool_map(c.ex, sites, options, rows);
                  return std::pair(std::move(sites), std::move(map));
                });
                strida::update_sites(c.ex, kept.first, given, c.in<0, std::int32_t>(2));
                strida::update_pool_map(c.ex, kept.second, kept.first);
                pool(kept.second);
              },
          .reference =
              [=](const arrays& in, const array& d_out) {
                const auto result = reference::sparse_max_pool3d(
                    in[0], windows, d_out, how.floor_at_zero, how.ties == strida::ties::first);
                std::vector<double> sites = reference::coordinates_of(windows).values;
                sites.resize(4 * rows, -1);
                return arrays{result.out, array({rows, 4}, sites),
                              array({}, static_cast<double>(windows.size())),
                              array({}, needed > rows ? 1.0 : 0.0), result.d_input};
              },
          .is_weighted = false,
          .allocates = !fixed};
}

template <class T>
problem sparse_convolved(draw& d) {
  using enum strida::window_kind;
  const auto kind = d.choice<strida::window_kind>(3);
  site grid{d.extent(3, 2)};
  reference::window window{};
  std::array<index, 3> extra{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto number = [&](index valid, std::initializer_list<index> invalid) {
      return axis == 1 ? d.option<index>({valid}, invalid) : d.option({valid});
    };
    const bool centred = kind == submanifold;
    window.kernel[axis] = centred ? number(d.rng.among({1, 3, 3}), {0, 2})
                                  : number(d.rng.between(1, 3), {0, 1 << 16});
    window.stride[axis] =
        centred ? number(1, {0, 2}) : number(d.rng.between(1, 3), {0, index{1} << 31});
    window.padding[axis] = centred ? number(0, {-1, 1}) : number(d.rng.between(0, 2), {-1});
    window.dilation[axis] = number(d.rng.among({1, 1, 2, 3}), {0});
    extra[axis] = kind == transposed ? number(d.rng.between(0, 1), {-1}) : number(0, {1});
    const index room = d.extent(6, 30);
    grid[axis + 1] = is_giant({room})
                         ? room
                         : room + std::max<index>(d.found.invalid ? 1 : window.span(axis),
                                                  2 * window.padding[axis] + 1);
  }
  const auto triple = [](const auto& v) { return strida::dims<3>{v[0], v[1], v[2]}; };
  const strida::window_options options{triple(window.kernel),
                                       triple(window.stride),
                                       triple(window.padding),
                                       triple(window.dilation),
                                       kind,
                                       triple(extra)};
  const array coordinates = sites_on(d, grid, kind == transposed ? 1500 : 6000);
  const index count = coordinates.shape[0];
  const auto dense = [=, describable = !d.found.invalid && !d.found.bad_value &&
                                       !d.found.giant](index capacity) {
    if (!describable)
      return reference::sparse_conv(array({0, 4}), {}, {{1, 1, 1}, {1, 1, 1}, {}, {1, 1, 1}}, {});
    return reference::sparse_conv(coordinates, grid, window,
                                  static_cast<reference::convolution_kind>(kind), extra, capacity);
  };
  const index needed = dense(0).needed;
  const bool fixed = count > 0 && (d.flag() || d.found.giant || d.found.bad_value);
  const index rows = kind == submanifold ? count
                     : fixed             ? d.rng.between(needed / 2, needed + 3)
                                         : needed;
  const bool inverse = d.flag();
  // A matrix unit takes 16 channels at a time, and 16 filters.
  const index channels = d.extent(has_matrix_unit<T> ? 36 : 9, 6);
  const index filters = d.extent(has_matrix_unit<T> ? 36 : 19, 8);
  const shape weight{filters, window.kernel[0], window.kernel[1] % (1 << 16), window.kernel[2],
                     d.agreeing(channels)};
  std::vector<output> outputs = with_report({rows, filters});
  outputs[0].extents[0] = inverse ? count : rows;
  return {.inputs = {differentiable(d.data({d.agreeing(inverse ? rows : count), channels})),
                     differentiable(d.data(weight)),
                     {coordinates, element::int64},
                     {array({}, static_cast<double>(count)), element::int32}},
          .outputs = outputs,
          .run =
              [=](call& c) {
                const auto convolve = [&](const auto& map) {
                  c.both_ways<T>(strida::sparse_conv(c.marked<2, T>(0), c.marked<5, T>(1),
                                                     inverse ? map.inverse() : map.links()));
                  report(c, map.output());
                };
                const auto given = c.in<2, std::int64_t>(2);
                if (!fixed) {
                  const auto sites = strida::make_sites(c.ex, given, dims_of(grid));
                  return convolve(strida::make_window_map(c.ex, sites, options));
                }
                auto& kept = c.once([&] {
                  auto sites = strida::reserve_sites(c.ex, dims_of(grid), count);
                  auto map = strida::reserve_window_map(c.ex, sites, options, rows);
                  return std::pair(std::move(sites), std::move(map));
                });
                strida::update_sites(c.ex, kept.first, given, c.in<0, std::int32_t>(3));
                strida::update_window_map(c.ex, kept.second, kept.first);
                convolve(kept.second);
              },
          .reference =
              [=](const arrays& in, const array& d_out) {
                const auto layer = dense(rows);
                const auto result = layer.run(in[0], in[1], d_out, inverse);
                return arrays{result.out,
                              layer.coordinates(rows),
                              array({}, static_cast<double>(layer.outputs.size())),
                              array({}, needed > rows ? 1.0 : 0.0),
                              result.d_features,
                              result.d_weight};
              },
          .conditioning = {spread({27, channels}), 0, 0, 0, spread({27, filters}), spread({count})},
          .precision = element_of<T>,
          .allocates = !fixed};
}

template <bool ToDense>
problem converted(draw& d) {
  const site grid{d.extent(2, 2), d.extent(4, 20), d.extent(5, 20), d.extent(9, 20)};
  const array coordinates = sites_on(d, grid);
  const shape sparse{ToDense ? d.agreeing(coordinates.shape[0]) : coordinates.shape[0],
                     d.extent(9, 12)};
  const shape dense{grid[0], grid[1], ToDense ? grid[2] : d.agreeing(grid[2]), grid[3], sparse[1]};
  return {
      .inputs = {differentiable(d.data(ToDense ? sparse : dense)), {coordinates, element::int64}},
      .outputs = {{ToDense ? dense : sparse}},
      .run =
          [=](call& c) {
            const auto& sites = c.once(
                [&] { return strida::make_sites(c.ex, c.in<2, std::int64_t>(1), dims_of(grid)); });
            if constexpr (ToDense) {
              c.both_ways(strida::to_dense(c.marked<2>(0), sites));
            } else {
              c.both_ways(strida::to_sparse(c.marked<5>(0), sites));
            }
          },
      .reference =
          [=](const arrays& in, const array& d_out) {
            const auto result =
                reference::linear(in[0], d_out, [&](array& y, const array& x, const auto& visit) {
                  reference::for_each_index({sparse[0], sparse[1], 1, 1},
                                            [&](index i, index c, auto...) {
                                              const double* const at = &in[1](i, 0);
                                              if (ToDense)
                                                visit(y(at[0], at[1], at[2], at[3], c), x(i, c), 1);
                                              if (!ToDense)
                                                visit(y(i, c), x(at[0], at[1], at[2], at[3], c), 1);
                                            });
                });
            return arrays{result.out, result.d_input};
          },
      .is_weighted = false};
}

problem found_sites(draw& d) {
  const shape dense{d.extent(2, 2), d.extent(4, 30), d.extent(5, 30), d.extent(9, 30),
                    d.extent(3, 3)};
  // Scanning a giant array is a real job, so it is given a negative extent.
  const bool too_long = d.found.giant && std::ranges::count(dense, 0) == 0;
  const array values =
      d.data(too_long ? shape{dense[0], dense[1], -1, dense[3], dense[4]} : dense, 1);
  std::vector<double> sites;
  if (!d.found.giant) {
    reference::for_each_index(dense, [&](auto... at) {
      bool stored = false;
      for (index c = 0; c < dense[4]; ++c)
        stored = stored || static_cast<real>(values(at..., c)) != 0;
      if (stored) sites.insert(sites.end(), {static_cast<double>(at)...});
    });
  }
  const shape out{std::ssize(sites) / 4, 4};
  return {.inputs = {{values}},
          .outputs = {{out, element::int64}},
          .run =
              [](call& c) {
                const auto result = strida::find_sites(c.ex, c.in<5>(0));
                strida::assign(c.ex, c.out<2, std::int64_t>(), result.coordinates());
                c.ex.synchronize();
              },
          .reference = [=](const arrays&, const array&) { return arrays{array(out, sites)}; },
          .allocates = true};
}

/// With `Lists`, voxel_points; otherwise voxel_mean.
template <bool Lists>
problem voxelized(draw& d) {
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
  options.voxel_size[1] = d.option<double>({options.voxel_size[1]}, {0, -1, NAN, INFINITY, 1e-40});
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
      Lists ? shape{rows, std::max<index>(most, 0), features[1]} : shape{rows, features[1]});
  outputs.insert(
      outputs.end(),
      {{{count}, element::int32}, {{rows}, element::int32}, {{count, 3}, element::int32}});
  return {.inputs = {differentiable(d.data(features)), {points}},
          .outputs = outputs,
          .run =
              [=](call& c) {
                const auto scan = c.in<2>(1);
                const auto use = [&](const auto& map) {
                  if constexpr (Lists) {
                    c.both_ways(strida::voxel_points(c.marked<2>(0), map, most));
                  } else {
                    c.both_ways(strida::voxel_mean(c.marked<2>(0), map, most));
                  }
                  strida::assign(c.ex, c.out<1, std::int32_t>(4), map.voxel_of_point());
                  strida::assign(c.ex, c.out<1, std::int32_t>(5), map.point_counts());
                  strida::assign(c.ex, c.out<2, std::int32_t>(6),
                                 strida::voxel_coordinates(scan, options));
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
                const auto result = voxels.features(in[0], d_out, most);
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

}  // namespace

std::vector<generator> sparse_generators() {
  std::vector<generator> list{{"sparse_max_pool3d", sparse_pooled},
                              {"sparse_conv", sparse_convolved<real>},
                              {"to_dense", converted<true>},
                              {"to_sparse", converted<false>},
                              {"find_sites", found_sites}};
  add_for_matrix_unit(list, "sparse_conv in half", "sparse_conv in bfloat16",
                      []<class T>(T, draw& d) { return sparse_convolved<T>(d); });
  return list;
}

std::vector<generator> voxel_generators() {
  return {{"voxel_mean", voxelized<false>}, {"voxel_points", voxelized<true>}};
}

}  // namespace test::properties
