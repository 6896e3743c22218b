#include <map>

#include "cases/case.hpp"
#include "cases/points/streets.hpp"
#include "cases/sparse/sites.hpp"
#include "reference/linear.hpp"

namespace test::cases {

/// A backbone's last level, with a tenth of its cells in use.
struct sparse_level {
  static constexpr index channels = fit(128);
  noise draws{}, values{};

  static shape extents() { return fit({batch_scale, 2, 180, 180, 128}); }
  STRIDA_HOST_DEVICE float operator()(index i) const {
    return draws(i / channels) < 0.1F ? values(i) : 0;
  }
};

template <class T, bool ToDense>
struct converting_sites {
  static void convert(call& c, const auto& sites) {
    if constexpr (ToDense) {
      c.both_ways(strida::to_dense(c.marked<2, T>(0), sites));
    } else {
      c.both_ways(strida::to_sparse(c.marked<5, T>(0), sites));
    }
  }

  static problem drawn(draw& d) {
    const site grid{d.extent(2, 2), d.extent(4, 20), d.extent(5, 20), d.extent(9, 20)};
    const bool repeats = d.flag();
    const array coordinates = sites_on(d, grid, 12000, repeats);
    const shape sparse{ToDense ? d.agreeing(coordinates.shape[0]) : coordinates.shape[0],
                       d.extent(9, 12)};
    const shape dense{grid[0], grid[1], ToDense ? grid[2] : d.agreeing(grid[2]), grid[3],
                      sparse[1]};
    return {
        .inputs = {differentiable(d.data(ToDense ? sparse : dense)), {coordinates, element::int64}},
        .outputs = {{ToDense ? dense : sparse}},
        .run =
            [=](call& c) {
              convert(c, c.once([&] {
                return strida::make_sites(c.ex, c.in<2, std::int64_t>(1), dims_of<4>(grid),
                                          {repeats});
              }));
            },
        .reference =
            [=](const arrays& in, const array& d_out) {
              const std::vector<bool> is_repeat = reference::repeats_among(in[1]);
              const auto result =
                  reference::linear(in[0], d_out, [&](array& y, const array& x, const auto& visit) {
                    reference::for_each_index(
                        {sparse[0], sparse[1], 1, 1}, [&](index i, index c, auto...) {
                          if (is_repeat[i]) return;
                          const double* const at = &in[1](i, 0);
                          if (ToDense) visit(y(at[0], at[1], at[2], at[3], c), x(i, c), 1);
                          if (!ToDense) visit(y(i, c), x(at[0], at[1], at[2], at[3], c), 1);
                        });
                  });
              return arrays{result.out, result.d_input};
            },
        .is_weighted = false};
  }

  static void timed(jobs& list) {
    list.time(ToDense ? "sparse_to_dense/C128" : "dense_to_sparse/C128", {}, [](executor& ex) {
      const sample dense = generated(sparse_level::extents(), sparse_level{});
      const made_sample level(ex, dense);
      const auto sites = shared(strida::find_sites(ex, level.view<5, const T>()));
      ex.synchronize();
      const sample rows = random_values({sites->size(), sparse_level::channels});
      // One pass writes the whole grid, and the other touches only the rows.
      const index of_rows = sites->size() * sparse_level::channels * index{sizeof(T)},
                  with_grid = of_rows + dense.where().size * index{sizeof(T)};
      return job{.inputs = {differentiable(ToDense ? rows : dense)},
                 .outputs = {ToDense ? dense : rows},
                 .run = [=](call& c) { convert(c, *sites); },
                 .bytes = {ToDense ? with_grid : 2 * of_rows, ToDense ? 2 * of_rows : with_grid}};
    });
  }
};

template <class T>
struct find_sites_case {
  static problem drawn(draw& d) {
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
          stored = stored || static_cast<T>(values(at..., c)) != 0;
        if (stored) sites.insert(sites.end(), {static_cast<double>(at)...});
      });
    }
    const shape out{std::ssize(sites) / 4, 4};
    return {.inputs = {{values}},
            .outputs = {{out, element::int64}},
            .run =
                [](call& c) {
                  const auto result = strida::find_sites(c.ex, c.in<5, T>(0));
                  strida::assign(c.ex, c.out<2, std::int64_t>(), result.coordinates());
                  c.ex.synchronize();
                },
            .reference = [=](const arrays&, const array&) { return arrays{array(out, sites)}; },
            .allocates = true};
  }

  static void timed(jobs& list) {
    list.time("sparse_find/C128", forward_only,
              {{generated(sparse_level::extents(), sparse_level{})}, {}, [](call& c) {
                 strida::find_sites(c.ex, c.in<5, T>(0));
               }});
  }
};

/// The expression by which the record tells whether two lists of sites differ.
template <class T>
struct same_sites_case {
  static void run(call& c) {
    c.store(strida::max(
        strida::cast<std::int32_t>(c.in<2, std::int32_t>(0) != c.in<2, std::int64_t>(1))));
  }

  static problem drawn(draw& d) {
    const index count = d.pixels(60, 90000);
    // Comparing giants would be a real job.
    const array sites = d.multiples({is_giant({count}) ? -1 : count, 4}, 0, 9, 1);
    array others = d.breaks() ? array({2, 3}) : sites;
    if (!others.values.empty() && d.flag())
      others.values[d.rng.between(0, std::ssize(others.values) - 1)] += d.rng.among({1.0, 0x1p32});
    return {.inputs = {{sites, element::int32}, {others, element::int64}},
            .outputs = {{{}, element::int32}},
            .run = run,
            .reference = [](const arrays& in, const array&) {
              return arrays{array({}, in[0].values == in[1].values ? 0.0 : 1.0)};
            }};
  }

  static void timed(jobs& list) {
    const shape sites{fit(250'000), 4};
    list.time("same_sites", {.backward = false, .type = "/int32"},
              {{random_values<std::int32_t>(sites), random_values<std::int64_t>(sites)},
               {random_values<std::int32_t>({})},
               run});
  }
};

/// The sum of tensors on different sites, whose rows are given together, and its global pool.
template <class T>
struct merge_sites_case {
  static problem drawn(draw& d) {
    const site grid{d.rng.between(1, 3), d.pixels(4, 20), d.pixels(5, 20), d.pixels(9, 20)};
    const array coordinates = sites_on(d, grid, 12000, true);
    const index rows = coordinates.shape[0], channels = d.extent(9, 12);
    std::map<std::vector<double>, std::vector<index>> merged;
    for (index row = 0; row < rows; ++row)
      merged[{&coordinates(row, 0), &coordinates(row, 0) + 4}].push_back(row);
    const index distinct = std::ssize(merged);
    return {.inputs = {differentiable(d.data({d.agreeing(rows), channels})),
                       {coordinates, element::int64}},
            .outputs = {{{distinct, channels}},
                        {{distinct, 4}, element::int64},
                        {{grid[0], 4}, element::int64}},
            .run =
                [=](call& c) {
                  const auto map =
                      strida::merge_sites(c.ex, c.in<2, std::int64_t>(1), dims_of<4>(grid));
                  c.ex.synchronize();
                  c.both_ways(strida::segment_sum(c.marked<2, T>(0), map.inputs_of()));
                  const auto sites = map.output().coordinates();
                  c.store(sites, 1);
                  const auto grids = strida::segments_by_batch(c.ex, map.output());
                  c.store(strida::segment_sum(sites, grids), 2);
                  c.ex.synchronize();
                },
            .reference =
                [=](const arrays& in, const array& d_out) {
                  arrays all{array(d_out.shape), array({distinct, 4}), array({grid[0], 4}),
                             array(in[0].shape)};
                  index out = 0;
                  for (const auto& [at, members] : merged) {
                    for (int axis = 0; axis < 4; ++axis)
                      all[2](at[0], axis) += all[1](out, axis) = at[axis];
                    for (const index row : members) {
                      for (index c = 0; c < channels; ++c) {
                        all[0](out, c) += in[0](row, c);
                        all[3](row, c) = d_out(out, c);
                      }
                    }
                    ++out;
                  }
                  return all;
                },
            .allocates = true};
  }

  /// A scan's voxels, twice.
  static job twice(executor& ex, index times) {
    const auto voxels = streets(times).voxels(ex);
    const auto sites = voxels.sites().coordinates();
    const auto both = shared(strida::eval(ex, strida::concat(0, sites, sites)));
    ex.synchronize();
    return {
        {},
        {},
        [both, grid = voxels.sites().shape()](call& c) { strida::merge_sites(c.ex, *both, grid); },
        {},
        traffic::none};
  }

  static void timed(jobs& list) {
    list.time("merge_sites", {.backward = false, .type = "/int64"},
              [](executor& ex) { return twice(ex, 1); });
    list.scale("merge_sites", "sites", twice);
  }
};

STRIDA_CASE(merge_sites, "merge_sites");
STRIDA_CASE_OF(to_dense, "to_dense", converting_sites<T, true>);
STRIDA_CASE_OF(to_sparse, "", converting_sites<T, false>);
STRIDA_CASE(find_sites, "");
STRIDA_CASE(same_sites, "same_sites");

}  // namespace test::cases
