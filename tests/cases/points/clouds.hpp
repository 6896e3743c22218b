#pragma once

#include <array>

#include "cases/case.hpp"

namespace test::cases {

/// Coarse coordinates, so that ties and repeated points abound. Some clouds are flat.
inline operand cloud_of(draw& d, const shape& extents) {
  array points = d.multiples(extents, -4, 4, d.rng.among({2.0, 0.25}));
  const index flat = d.rng.between(0, 7);
  for (index i = flat; flat < 3 && i < std::ssize(points.values); i += 3) points.values[i] = 1;
  return {d.spoiled(points, meaning::only_non_finite)};
}

/// The coordinates of a point, for a search that takes any number.
inline index width_of(draw& d) { return d.option<index>({3, 3, 3, 1, 2, 4, 19}, {0}); }

/// Sizes that add up to `rows`, unless that is the call's fault.
inline operand counts_of(draw& d, index clouds, index rows, bool wrong = false) {
  if (is_giant({clouds})) return {{{clouds}, std::vector<double>()}, element::int32};
  array counts({clouds});
  rows = std::clamp<index>(rows, 0, giant_extent);
  for (index i = 0; i < clouds; ++i) {
    const index size =
        i + 1 < clouds ? d.rng.between(0, std::min(rows, 2 * rows / (clouds - i) + 1)) : rows;
    counts(i) = static_cast<double>(size + (wrong && i == 0 ? 1 : 0));
    rows -= size;
  }
  return {counts, element::int32};
}

/// Thin, as a street is.
inline sample thin_clouds(index count, index size) {
  return table({count, size, 3}, [](index) -> std::vector<float> {
    return {uniform(-30, 30), uniform(-30, 30), uniform(-1, 1)};
  });
}

/// Row i of `count`, in an input that would make a careless schedule quadratic.
struct scene {
  const char* name;
  std::vector<float> (*row)(index i, index count);

  /// Its last two extents count the rows and their fields.
  sample rows(const shape& extents) const {
    return table(extents,
                 [make = row, count = extents.end()[-2]](index i) { return make(i, count); });
  }
};

inline std::vector<float> any_point() { return {uniform(0, 1), uniform(0, 1), uniform(0, 1)}; }

inline constexpr scene skewed_clouds[] = {
    {"even", [](index, index) { return any_point(); }},
    {"all equal", [](index, index) { return std::vector<float>(3, 1); }},
    {"one far point",
     [](index i, index) {
       return i == 0 ? std::vector<float>{1e9, 0, 0} : any_point();
     }},
    {"a falling line",
     [](index i, index count) {
       return std::vector<float>{1 - static_cast<float>(i) / static_cast<float>(count), 0, 0};
     }},
};

}  // namespace test::cases
