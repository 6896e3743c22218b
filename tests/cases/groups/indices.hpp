#pragma once

#include <cmath>

#include "cases/case.hpp"

namespace test::cases {

/// Numbers below `count`, at times nearly all the same.
inline array indices_below(draw& d, index rows, index count) {
  if (is_giant({rows})) return {{rows}, std::vector<double>()};
  array list({rows});
  const bool crowded = d.rng.between(0, 3) == 0;
  const auto range = static_cast<double>(std::clamp<index>(count, 1, 1 << 20));
  for (double& value : list.values)
    value = crowded && d.rng.uniform(0, 1) < 0.9 ? 0 : std::floor(d.rng.uniform(0, range));
  return list;
}

inline void put_outside(draw& d, array& list, index count) {
  list.values.at(d.rng.between(0, std::ssize(list.values) - 1)) =
      d.rng.among({-1.0, static_cast<double>(count), 0x1p32, -0x1p63});
}

template <class Index = std::int32_t>
sample random_indices(index count, index end) {
  return random_values<Index>({count}, 0, static_cast<float>(end) - 0.5F);
}

/// Groups that are made before a job is timed.
template <class Index>
auto segments_of(executor& ex, const sample& keys, index count) {
  const made_sample list(ex, keys);
  auto groups = shared(strida::make_segments(ex, list.view<1, const Index>(), count));
  ex.synchronize();
  return groups;
}

}  // namespace test::cases
