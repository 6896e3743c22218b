#include <cstdlib>

#include "cases/case.hpp"
#include "cases/points/streets.hpp"
#include "cases/sparse/sites.hpp"

namespace test::cases {

/// The scan that STRIDA_SCAN names, or a generated one.
inline std::vector<example::point> chosen_scan() {
  const char* const path = std::getenv("STRIDA_SCAN");
  const char* const width = std::getenv("STRIDA_FLOATS_PER_POINT");
  if (path == nullptr) return example::generate_scan();
  return example::read_scan(
      path, width != nullptr ? std::optional(std::stoll(width)) : std::nullopt, stderr);
}

template <class T>
struct sparse_max_pool3d_case {
  static constexpr other_types also{.timed = true, .drawn = true};

  static void pool(call& c, const auto& map, const strida::sparse_max_pool3d_options& how = {}) {
    c.both_ways(strida::sparse_max_pool3d(c.marked<2, T>(0), map, how));
  }

  static problem drawn(draw& d) {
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
      options.padding[axis] = window.padding[axis] =
          tested ? number({0, 1, 5}, 0) : d.option({0, 1});
      options.dilation[axis] = window.dilation[axis] =
          tested ? number({1, 1, 2, 3}, 1) : d.option({1, 1, 2});
      const index room = d.extent(6, 30);
      const index span =
          d.found.invalid ? 1 : window.dilation[axis] * (window.kernel[axis] - 1) + 1;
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
                  const auto use = [&](const auto& map) {
                    pool(c, map, how);
                    report(c, map.output());
                  };
                  const auto given = c.in<2, std::int64_t>(1);
                  if (!fixed) {
                    const auto sites = strida::make_sites(c.ex, given, dims_of<4>(grid));
                    return use(strida::make_pool_map(c.ex, sites, options));
                  }
                  auto& kept = c.once([&] {
                    auto sites = strida::reserve_sites(c.ex, dims_of<4>(grid), count);
                    auto map = strida::reserve_pool_map(c.ex, sites, options, rows);
                    return std::pair(std::move(sites), std::move(map));
                  });
                  strida::update_sites(c.ex, kept.first, given, c.in<0, std::int32_t>(2));
                  strida::update_pool_map(c.ex, kept.second, kept.first);
                  use(kept.second);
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

  static constexpr strida::pool_map_options halving{.kernel_size = 3, .stride = 2, .padding = 1};

  /// A scan, repeated over a batch to about 250,000 sites.
  struct tiled_scan {
    strida::tensor<std::int32_t, 2, executor::space> coordinates;
    strida::dims<4> grid;

    tiled_scan(executor& ex, bool shuffled) {
      const auto voxels = voxels_of(ex, chosen_scan());
      const auto one = strida::copy_to_host(ex, voxels.sites().coordinates());
      std::vector<std::array<std::int32_t, 4>> sites;
      int batch = 0;
      for (; one.size() > 0 && std::ssize(sites) + one.extent(0) / 2 < fit(250'000); ++batch) {
        for (index row = 0; row < one.extent(0); ++row)
          sites.push_back({batch, static_cast<int>(one(row, 1)), static_cast<int>(one(row, 2)),
                           static_cast<int>(one(row, 3))});
      }
      if (shuffled) std::shuffle(sites.begin(), sites.end(), std::minstd_rand());
      coordinates = strida::copy_to(ex, strida::make_view(sites.at(0).data(), {sites.size(), 4}));
      grid = voxels.sites().shape();
      grid[0] = batch;
    }

    auto map(executor& ex) const {
      return strida::make_pool_map(ex, strida::make_sites(ex, coordinates, grid), halving);
    }
  };

  static job pooling(auto made, index sites, index channels) {
    const auto map = shared(std::move(made));
    const index rows = map->output().size();
    return {.inputs = {differentiable(random_values<T>({sites, channels}))},
            .outputs = {random_values<T>({rows, channels})},
            .run = [=](call& c) { pool(c, *map); },
            .moves = traffic::inputs_again};
  }

  static void timed(jobs& list) {
    for (const bool shuffled : {false, true}) {
      list.time(shuffled ? "sparse_map/shuffled" : "sparse_map/sorted",
                {.backward = false, .type = "/int32"}, [=](executor& ex) {
                  const auto scan = shared(tiled_scan(ex, shuffled));
                  return job{.inputs = {},
                             .outputs = {},
                             .run = [=](call& c) { scan->map(c.ex); },
                             .moves = traffic::none,
                             .items = scan->coordinates.extent(0)};
                });
    }
    for (const index channels : {64, 37}) {
      list.time("sparse_pool/C" + std::to_string(channels), {.in_half = channels == 64},
                [=](executor& ex) {
                  const tiled_scan scan(ex, false);
                  return pooling(scan.map(ex), scan.coordinates.extent(0), channels);
                });
    }
    list.scale("make_pool_map", "sites", [](executor& ex, index t) {
      return job{{}, {}, [voxels = shared(streets(6 * t).voxels(ex))](call& c) {
                   strida::make_pool_map(c.ex, voxels->sites(), halving);
                 }};
    });
    list.scale("sparse pool C64", "sites", [](executor& ex, index t) {
      const auto voxels = streets(6 * t).voxels(ex);
      return pooling(strida::make_pool_map(ex, voxels.sites(), halving), voxels.sites().size(), 64);
    });
  }
};

STRIDA_CASE(sparse_max_pool3d, "pool_map pool_maxima");

}  // namespace test::cases
