#include <strida/ops/sparse/sparse_avg_pool3d.hpp>

#include "cases/case.hpp"
#include "cases/points/streets.hpp"
#include "cases/sparse/sites.hpp"

namespace test::cases {

/// spconv's average pool. The max pool's case draws the other windows.
template <class T>
struct sparse_avg_pool3d_case {
  static constexpr strida::pool_map_options halving{.kernel_size = 3, .stride = 2, .padding = 1};

  static void pool(call& c, const auto& map) {
    c.both_ways(
        strida::detail::sparse_avg_pool3d(c.marked<2, T>(0), map.inputs_of(), map.outputs_of()));
  }

  static arrays means(const array& values, const reference::windows& windows, const array& d_out) {
    array out({std::ssize(windows), values.shape[1]}), d_values(values.shape);
    for (index o = 0; o < out.shape[0]; ++o) {
      const auto size = static_cast<double>(windows[o].rows.size());
      for (const index row : windows[o].rows) {
        for (index c = 0; c < out.shape[1]; ++c) {
          out(o, c) += values(row, c) / size;
          d_values(row, c) += d_out(o, c) / size;
        }
      }
    }
    return {out, d_values};
  }

  static problem drawn(draw& d) {
    const auto side = [&](index most) { return d.is_large() ? most : d.rng.between(1, most); };
    const site grid{2, side(6), side(30), side(30)};
    const array coordinates = sites_on(d, grid);
    const reference::window window{{3, 3, 3}, {2, 2, 2}, {1, 1, 1}, {1, 1, 1}};
    const auto windows = d.found.bad_value ? reference::windows()
                                           : reference::find_windows(coordinates, grid, window);
    const index channels = d.extent(19, 16);
    return {.inputs = {differentiable(d.data({d.agreeing(coordinates.shape[0]), channels})),
                       {coordinates, element::int64}},
            .outputs = {{{std::ssize(windows), channels}}},
            .run =
                [=](call& c) {
                  const auto sites =
                      strida::make_sites(c.ex, c.in<2, std::int64_t>(1), dims_of<4>(grid));
                  c.ex.synchronize();
                  const auto map = strida::make_pool_map(c.ex, sites, halving);
                  pool(c, map);
                  c.ex.synchronize();  // The map is about to be freed.
                },
            .reference = [=](const arrays& in,
                             const array& d_out) { return means(in[0], windows, d_out); },
            .is_weighted = false,
            .allocates = true};
  }

  static void timed(jobs& list) {
    list.time("sparse_avg_pool/C64", {}, [](executor& ex) {
      const auto voxels = streets(6).voxels(ex);
      const auto map = shared(strida::make_pool_map(ex, voxels.sites(), halving));
      ex.synchronize();
      return job{{differentiable(random_values<T>({voxels.sites().size(), 64}))},
                 {random_values<T>({map->output().size(), 64})},
                 [=](call& c) { pool(c, *map); }};
    });
  }
};

STRIDA_CASE(sparse_avg_pool3d, "pool_means");

}  // namespace test::cases
