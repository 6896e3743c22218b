#pragma once

// LiDAR scans for the examples and benchmarks: reading and generating them.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <numbers>
#include <random>
#include <stdexcept>
#include <strida/core/view.hpp>
#include <string>
#include <vector>

namespace example {

using point = std::array<float, 3>;

/// Reads little-endian float32 records that begin with x, y, z: 4 floats in KITTI, 5 in nuScenes.
inline std::vector<float> read_records(const std::filesystem::path& path,
                                       std::size_t floats_per_point) {
  if (floats_per_point != 4 && floats_per_point != 5)
    throw std::runtime_error("a point is 4 or 5 floats");
  const std::size_t bytes = std::filesystem::file_size(path);
  const std::size_t record = floats_per_point * sizeof(float);
  if (bytes == 0) throw std::runtime_error("the scan is empty");
  if (bytes % record != 0) {
    throw std::runtime_error("the scan's " + std::to_string(bytes) +
                             " bytes are not whole points of " + std::to_string(floats_per_point) +
                             " floats; it is truncated, or needs another --floats-per-point");
  }
  std::vector<float> floats(bytes / sizeof(float));
  if (!std::ifstream(path, std::ios::binary)
           .read(reinterpret_cast<char*>(floats.data()), static_cast<std::streamsize>(bytes))) {
    throw std::runtime_error("the scan cannot be read");
  }
  return floats;
}

inline std::vector<point> read_scan(const std::filesystem::path& path,
                                    std::size_t floats_per_point = 4) {
  const std::vector<float> floats = read_records(path, floats_per_point);
  std::vector<point> points(floats.size() / floats_per_point);
  for (std::size_t i = 0; i < points.size(); ++i)
    std::copy_n(&floats[i * floats_per_point], 3, points[i].begin());
  return points;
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

/// (points, 3)
inline strida::view<const float, 2> view_of(const std::vector<point>& points) {
  return strida::make_view(reinterpret_cast<const float*>(points.data()), {points.size(), 3});
}

}  // namespace example
