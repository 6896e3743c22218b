#pragma once

// LiDAR scans for the examples and benchmarks: reading and generating them.

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <numbers>
#include <optional>
#include <random>
#include <stdexcept>
#include <strida/core/view.hpp>
#include <string>
#include <vector>

#include "scan_width.hpp"

namespace example {

using point = std::array<float, 3>;

/// Little-endian float32 records that begin with x, y and z.
struct scan_file {
  std::vector<float> floats;
  std::size_t width;
  std::string note;  ///< how it was read

  /// With no `floats_per_point`, the columns tell the width. Where they are too short or too much
  /// alike, a `.pcd.bin` has nuScenes' 5, and any other file KITTI's 4.
  explicit scan_file(const std::filesystem::path& path,
                     std::optional<std::int64_t> floats_per_point = {}) {
    std::string name = path.filename();
    for (char& letter : name) letter = static_cast<char>(std::tolower(letter & 0xFF));
    for (const std::string format : {".ply", ".pcd", ".las", ".laz", ".npy"}) {
      if (name.ends_with(format))
        throw std::runtime_error("the " + format + " format is not read; give raw float32 (.bin)");
    }
    if (floats_per_point.value_or(3) < 3) throw std::runtime_error("a point is 3 floats or more");
    const std::size_t bytes = std::filesystem::file_size(path);
    if (bytes == 0) throw std::runtime_error("the scan is empty");
    floats.resize(bytes / sizeof(float));
    if (!std::ifstream(path, std::ios::binary)
             .read(reinterpret_cast<char*>(floats.data()), std::ssize(floats) * sizeof(float))) {
      throw std::runtime_error("the scan cannot be read");
    }
    const auto chosen = floats_per_point
                            ? std::optional<std::size_t>(*floats_per_point)
                            : scan_columns(floats).width(name.ends_with(".pcd.bin") ? 5 : 4);
    if (!chosen)
      throw std::runtime_error("the scan's columns fit several widths; give --floats-per-point");
    width = *chosen;
    if (bytes % sizeof(float) != 0 || floats.size() % width != 0) {
      throw std::runtime_error("the scan's " + std::to_string(bytes) +
                               " bytes are not whole points of " + std::to_string(width) +
                               " floats; it is truncated, or needs another --floats-per-point");
    }
    note = "read as " + std::to_string(width) + " floats a point" +
           (floats_per_point ? "" : "; --floats-per-point overrides that");
  }

  /// Each point's first fields, and 0 for those that the file lacks.
  template <std::size_t Fields = 3>
  std::vector<std::array<float, Fields>> points() const {
    std::vector<std::array<float, Fields>> result(floats.size() / width);
    for (std::size_t i = 0; i < result.size(); ++i)
      std::copy_n(&floats[i * width], std::min(Fields, width), result[i].begin());
    return result;
  }
};

/// Says how it read the file.
template <std::size_t Fields = 3>
auto read_scan(const std::filesystem::path& path, std::optional<std::int64_t> floats_per_point = {},
               std::FILE* report = stdout) {
  const scan_file file(path, floats_per_point);
  std::fprintf(report, "  %s\n", file.note.c_str());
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
