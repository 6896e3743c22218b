#pragma once

// LiDAR scans for the examples and benchmarks: reading and generating them.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <numbers>
#include <optional>
#include <random>
#include <strida/core/view.hpp>
#include <vector>

#include "scans/file.hpp"

namespace example {

using point = std::array<float, 3>;
using scans::scan_file;

/// Reads a .pcd, .ply or .npy file or raw float32, and says how it did.
template <std::size_t Fields = 3>
auto read_scan(const std::filesystem::path& path, std::optional<std::int64_t> floats_per_point = {},
               std::FILE* report = stdout) {
  const scan_file file(path, floats_per_point);
  std::fprintf(report, "  %s\n", file.note().c_str());
  return file.points<Fields>();
}

/// What a 64-beam sensor 1.7 m above the road sees of a street with houses and parked cars.
inline std::vector<point> generate_scan() {
  struct block {
    point low, high;
  };
  std::mt19937 engine(1);
  std::uniform_real_distribution<float> unit(0, 1);
  std::vector<block> scene{{{-60, -60, -2}, {60, 60, -1.7F}}};
  for (const float side : {-1.0F, 1.0F}) {
    for (int lot = -4; lot < 4; ++lot) {
      const float x = 12.0F * static_cast<float>(lot) + 2 * unit(engine);
      const float y = side * (17 + 5 * unit(engine));
      scene.push_back({{x, y - 4, -2}, {x + 9, y + 4, 3 + 5 * unit(engine)}});
      scene.push_back({{x + 2, 5 * side - 0.9F, -2}, {x + 6.4F, 5 * side + 0.9F, -0.3F}});
    }
  }
  std::vector<point> points;
  for (int ray = 0; ray < 64 * 1000; ++ray) {
    const float pitch =
        (static_cast<float>(ray % 64) * 0.45F - 22) * std::numbers::pi_v<float> / 180;
    const float yaw = static_cast<float>(ray) * std::numbers::pi_v<float> / 32000;
    const point direction{std::cos(pitch) * std::cos(yaw), std::cos(pitch) * std::sin(yaw),
                          std::sin(pitch)};
    float nearest = INFINITY;
    for (const block& b : scene) {
      float enter = 0;
      float leave = INFINITY;
      for (int axis = 0; axis < 3; ++axis) {
        enter = std::max(enter,
                         std::min(b.low[axis] / direction[axis], b.high[axis] / direction[axis]));
        leave = std::min(leave,
                         std::max(b.low[axis] / direction[axis], b.high[axis] / direction[axis]));
      }
      if (enter < leave) nearest = std::min(nearest, enter);
    }
    if (std::isinf(nearest)) continue;
    nearest += 0.02F * unit(engine);
    points.push_back({nearest * direction[0], nearest * direction[1], nearest * direction[2]});
  }
  return points;
}

/// (points, Fields)
template <std::size_t Fields>
strida::view<const float, 2> view_of(const std::vector<std::array<float, Fields>>& points) {
  return strida::make_view(reinterpret_cast<const float*>(points.data()), {points.size(), Fields});
}

}  // namespace example
