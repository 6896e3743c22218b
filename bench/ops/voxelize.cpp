#include <array>

#include "harness.hpp"
#include "support/pipelines.hpp"

namespace bench::voxelize_cases {
namespace {

constexpr int64_t rings = fit(64), steps = fit(4096), count = rings * steps;

/// Rings on uneven ground, or as many points in one voxel.
tensor<float, 2> scan(trial& state, executor& ex, bool crowded, int64_t channels = 0) {
  describe(state, rings, steps, channels);
  return table_of(ex, count, [=](int64_t point) -> std::array<float, 3> {
    if (crowded) return {0.05F, 0.05F, 0.05F};
    const int64_t ring = point / steps;
    const float radius = 3 + 47 * static_cast<float>(ring) / rings;
    const float angle = 6.283F * static_cast<float>(point % steps) / steps;
    const float x = radius * std::cos(angle);
    return {x, radius * std::sin(angle), std::sin(x / 3) - 1};
  });
}

/// make(features, voxels) is an expression.
template <class Make>
void add_features(const std::string& name, bool crowded, int64_t channels, Make make) {
  add_passes(name + "/float", {}, [=](trial& state, executor& ex, bool backward) {
    const auto points = scan(state, ex, crowded, channels);
    const auto voxels = strida::voxelize(ex, points, example::street);
    const auto x = random<float, 2>(ex, {count, channels});
    auto dx = strida::empty<float>(ex, x.shape());
    const auto expression = make(strida::with_grad(x, dx), voxels);
    auto y = random<float>(ex, expression.shape());
    measure(state, ex, bytes_of(x, y), expression, y, backward);
  });
}

const bool registered = [] {
  for (const bool crowded : {false, true}) {
    const std::string name = crowded ? "one_voxel" : "scan";
    add("voxelize/" + name + "/float/forward", [=](trial& state, executor& ex) {
      const auto points = scan(state, ex, crowded);
      strida::voxel_options options = example::street;
      options.max_voxels = count;
      auto voxels = strida::reserve_voxels(ex, count, options);
      measure(state, ex, [&] { strida::update_voxels(ex, voxels, points); });
    });
    for (const int channels : {4, 64}) {
      add_features("voxel_mean/" + name + "/C" + std::to_string(channels), crowded, channels,
                   [](const auto& x, const auto& voxels) { return strida::voxel_mean(x, voxels); });
    }
  }
  add("voxelize/scan_waits/float/forward", [](trial& state, executor& ex) {
    const auto points = scan(state, ex, false);
    measure(state, ex, [&] { strida::voxelize(ex, points, example::street); });
  });
  add_features("voxel_points/scan/C4", false, 4, [](const auto& x, const auto& voxels) {
    return strida::voxel_points(x, voxels, 10);
  });
  return true;
}();

}  // namespace
}  // namespace bench::voxelize_cases
