#pragma once

#include <cstdint>
#include <set>

#include "checks.hpp"
#include "reference/sparse.hpp"

namespace test {

using reference::site;
using reference::window;

inline window cube(index kernel, index stride, index padding = 0) {
  return {
      {kernel, kernel, kernel}, {stride, stride, stride}, {padding, padding, padding}, {1, 1, 1}};
}

template <class Index = std::int32_t>
auto sites_at(executor& ex, const array& coordinates, const site& shape,
              const arrangement& arrange = layout::row_major) {
  const placed<Index, 2> placed_coordinates(ex, coordinates, arrange(coordinates.shape));
  auto sites =
      strida::make_sites(ex, placed_coordinates.view, {shape[0], shape[1], shape[2], shape[3]});
  ex.synchronize();
  return sites;
}

inline array random_sites(random& rng, const site& shape, index attempts) {
  std::set<site> distinct;
  for (index i = 0; i < attempts; ++i) {
    distinct.insert({rng.between(0, shape[0] - 1), rng.between(0, shape[1] - 1),
                     rng.between(0, shape[2] - 1), rng.between(0, shape[3] - 1)});
  }
  std::vector<site> sites(distinct.begin(), distinct.end());
  if (rng.coin()) rng.shuffle(sites);
  array coordinates({static_cast<index>(sites.size()), 4});
  for (std::size_t i = 0; i < coordinates.values.size(); ++i)
    coordinates.values[i] = static_cast<double>(sites[i / 4][i % 4]);
  return coordinates;
}

}  // namespace test
