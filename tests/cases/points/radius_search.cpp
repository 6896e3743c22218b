#include "cases/case.hpp"
#include "cases/points/clouds.hpp"
#include "cases/points/streets.hpp"
#include "reference/points.hpp"

namespace test::cases {

template <class T>
struct radius_search_case {
  /// Every list, whole.
  static std::vector<std::vector<index>> expected(const array& points, const array& queries,
                                                  const strida::radius_search_options& options) {
    std::vector<std::vector<index>> lists;
    const index size = points.shape[1], asked = queries.shape[1];
    for (index row = 0; row < points.shape[0] * asked; ++row) {
      const reference::cloud cloud{points, row / asked * size, (row / asked + 1) * size};
      const double* const query = &queries.values[row * queries.shape[2]];
      std::vector<index> rows = nearest_rows(cloud, query, size);
      std::erase_if(rows, [&](index i) {
        return cloud.squared_distance(i, query) >= options.radius * options.radius;
      });
      if (!options.nearest) std::ranges::sort(rows);
      rows.resize(std::min<index>(std::ssize(rows), options.max_neighbours));
      for (index& i : rows) i -= cloud.first;
      lists.push_back(rows);
    }
    return lists;
  }

  static void report(call& c, const strida::neighbour_lists<executor::space>& found) {
    c.store(found.lists().members);
    c.store(found.lists().begin, 1);
    c.store(found.queries(), 2);
    c.store(found.count(), 3);
    c.store(found.overflow(), 4);
  }

  static problem drawn(draw& d) {
    const index clouds = d.extent(3, 3), size = d.extent(150, 300), asked = d.extent(9, 300),
                width = width_of(d);
    const strida::radius_search_options options{
        d.option({1.5, 4.0, 14.0, 1e9}, {0.0, -1.0, double{NAN}}),
        d.is_wide() ? 1 : d.option({0, 1, 5, 40, 1 << 30, 1 << 30}, {-1}), d.flag()};
    const operand points = cloud_of(d, {clouds, size, d.agreeing(width)});
    const operand queries = cloud_of(d, {d.agreeing(clouds), asked, width});
    index needed = 0;
    if (!d.found.invalid && !d.found.giant) {
      for (const auto& rows :
           expected(rounded_to<T>(points.contents), rounded_to<T>(queries.contents), options))
        needed += std::ssize(rows);
    }
    const bool fixed = d.flag() || d.found.vague || d.found.odd;
    const index slots = fixed ? d.rng.between(needed / 2, needed + 9) : needed;
    const index lists = times(clouds, asked);
    return {.inputs = {points, queries},
            .outputs = {{{slots}, element::int32},
                        {{is_giant({lists}) ? lists : lists + 1}, element::int32},
                        {{slots}, element::int32},
                        {{}, element::int32},
                        {{}, element::int32}},
            .run =
                [=](call& c) {
                  if (!fixed) {
                    const auto found =
                        strida::radius_search(c.ex, c.in<3, T>(0), c.in<3, T>(1), options);
                    report(c, found);
                    return c.ex.synchronize();  // The lists are about to be freed.
                  }
                  auto& found = c.once([&] { return strida::neighbour_lists(c.ex, lists, slots); });
                  strida::radius_search(c.ex, found, c.in<3, T>(0), c.in<3, T>(1), options);
                  report(c, found);
                },
            .reference =
                [=](const arrays& in, const array&) {
                  arrays all{array({slots}, -1), array({lists + 1}), array({slots}, -1),
                             array({}, 0.0), array({}, needed > slots ? 1.0 : 0.0)};
                  index slot = 0, list = 0;
                  for (const auto& rows : expected(in[0], in[1], options)) {
                    for (std::size_t i = 0; i < rows.size() && slot < slots; ++i, ++slot) {
                      all[0](slot) = static_cast<double>(rows[i]);
                      all[2](slot) = static_cast<double>(list);
                    }
                    all[3].values[0] = all[1](++list) = static_cast<double>(slot);
                  }
                  return all;
                },
            .is_weighted = false,
            .allocates = !fixed};
  }

  static job search(const sample& cloud, const strida::radius_search_options& options) {
    const auto run = [=](call& c) {
      const index queries = c.inputs[0].extents[0] * c.inputs[0].extents[1];
      auto& found = c.once([&] { return strida::neighbour_lists(c.ex, queries, 32 * queries); });
      strida::radius_search(c.ex, found, c.in<3, T>(0), c.in<3, T>(0), options);
    };
    return {{cloud}, {}, run, {}, traffic::none};
  }

  static void timed(jobs& list) {
    list.time("radius_search", forward_only,
              search(thin_clouds(fit(on_gpu ? 8 : 1), fit(16384)), {0.8}));
    list.scale("radius_search 32", "points, queries", [](index t) {
      return search(streets(t).cloud(), {0.8, 32});
    });
    for (const scene& cloud : skewed_clouds) {
      list.scale(std::string("radius_search 32, all in reach, ") + cloud.name, "points",
                 [=](index t) {
                   return search(cloud.rows({1, 10000 * t, 3}), {9, 32});
                 });
    }
  }
};

STRIDA_CASE(radius_search, "radius_search");

}  // namespace test::cases
