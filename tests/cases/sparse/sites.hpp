#pragma once

#include <set>

#include "cases/case.hpp"
#include "reference/sparse.hpp"

namespace test::cases {

using reference::site;

/// Sites in any order, near the origin if the grid is vast. Without `repeats` they are distinct.
inline array sites_on(draw& d, const site& grid, index large = 12000, bool repeats = false) {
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
  for (index i = 0, more = repeats ? (std::ssize(list) + 1) / 2 : 0; i < more; ++i)
    list.push_back(list[d.rng.between(0, std::ssize(list) - 1)]);
  if (d.rng.coin()) d.rng.shuffle(list);
  if (list.size() > 1 && d.has_bad_value()) {
    const index axis = d.rng.between(0, 3);
    list[0] = list.back();
    list[0][axis] = d.rng.among(
        {repeats ? -2 : list[0][axis], index{-1}, grid[axis], index{1} << 32, INT64_MIN});
  }
  array coordinates({std::ssize(list), 4});
  for (std::size_t i = 0; i < coordinates.values.size(); ++i)
    coordinates.values[i] = static_cast<double>(list[i / 4][i % 4]);
  return coordinates;
}

/// Writes the coordinates, the count and the overflow to outputs 1 to 3.
template <class Sites>
void report(call& c, const Sites& sites) {
  strida::assign(c.ex, c.out<2, std::int64_t>(1), sites.coordinates());
  c.store(sites.count(), 2);
  c.store(sites.overflow(), 3);
  if (!c.reserved) c.ex.synchronize();  // The sites are about to be freed.
}

inline std::vector<output> with_report(shape values) {
  const index rows = values[0];
  return {
      {std::move(values)}, {{rows, 4}, element::int64}, {{}, element::int32}, {{}, element::int32}};
}

}  // namespace test::cases
