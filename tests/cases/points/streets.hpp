#pragma once

#include "cases/case.hpp"
#include "support/pipelines.hpp"
#include "support/scan.hpp"

namespace test::cases {

/// The voxels of a scan, of which the emulator takes a few points.
template <class Executor>
auto voxels_of(Executor& ex, const std::vector<example::point>& points,
               const strida::voxel_options& options = example::street) {
  const auto uploaded =
      strida::copy_to(ex, example::view_of(points).slice(0, 0, fit(std::ssize(points))));
  return strida::voxelize(ex, uploaded, options);
}

/// The generated street, `times` over, one above the other.
struct streets {
  strida::voxel_options options = example::street;
  std::vector<example::point> points;

  explicit streets(index times) {
    const auto height = static_cast<float>(options.range[5] - options.range[2]);
    options.range[5] = options.range[2] + height * static_cast<float>(times);
    for (const example::point& p : example::generate_scan()) {
      for (index level = 0; level < times && p[2] < example::street.range[5]; ++level)
        points.push_back({p[0], p[1], p[2] + height * static_cast<float>(level)});
    }
  }

  template <class Executor>
  auto voxels(Executor& ex) const {
    return voxels_of(ex, points, options);
  }

  sample cloud() const {
    return table({1, std::ssize(points), 3}, [all = shared(points)](index i) {
      return std::vector<float>((*all)[i].begin(), (*all)[i].end());
    });
  }
};

}  // namespace test::cases
