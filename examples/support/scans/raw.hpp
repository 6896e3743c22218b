#pragma once

// Raw scans, as KITTI and nuScenes have them: little-endian float32 records that begin with x, y
// and z. Any bytes would pass for those, so what is plainly something else is refused.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "records.hpp"
#include "width.hpp"

namespace example::scans {

inline void refuse_other_formats(std::string_view head) {
  constexpr std::string_view formats = "; a scan is a .pcd, .ply or .npy file, or raw float32";
  constexpr std::pair<std::string_view, const char*> signatures[] = {
      {"PK\3\4", "a zip archive, such as a .npz file or a PyTorch checkpoint for --weights"},
      {"\x80\x02\x8A\x0A", "a PyTorch checkpoint, which belongs after --weights"},
      {"\x1F\x8B\x08", "compressed by gzip"},
      {"LASF", "a LAS or LAZ file"},
      {"ASTM-E57", "an E57 file"},
      {"\x89HDF", "an HDF5 file"},
      {"#ROSBAG", "a ROS bag"},
      {"\x89MCAP", "a ROS bag"},
      {"SQLite format", "a ROS bag, or another database"}};
  for (const auto& known : signatures) {
    if (head.starts_with(known.first)) refuse("it is ", known.second, formats);
  }
  // Floats are full of control characters. Only a few points may have none, by chance.
  const auto is_control = [](char byte) { return (byte & 0xE0) == 0 && std::isspace(byte) == 0; };
  const auto is_plain = [](char byte) { return byte >= '\t' && byte <= '~'; };
  const bool has_lines = head.find('\n') != std::string_view::npos;
  if (std::ranges::none_of(head, is_control) &&
      (head.size() > 256 || (has_lines && std::ranges::all_of(head, is_plain))))
    refuse("it is text with no PCD or PLY header", formats);
}

/// With no `floats_per_point`, the columns tell the width. Where they are too short or too much
/// alike, it is the `usual` one.
inline cloud read_raw(source& file, std::optional<std::int64_t> floats_per_point,
                      std::size_t usual) {
  refuse_other_formats(file.head());
  if (floats_per_point.value_or(3) < 3) refuse("a point is 3 floats or more");
  std::vector<float> floats(file.size() / sizeof(float));
  file.read(0, floats.data(), floats.size() * sizeof(float));
  const auto chosen = floats_per_point ? std::optional(static_cast<std::size_t>(*floats_per_point))
                                       : scan_columns(floats).width(usual);
  if (!chosen) refuse("the scan's columns fit several widths; give --floats-per-point");
  const std::size_t width = *chosen;
  if (file.size() % sizeof(float) != 0 || floats.size() % width != 0) {
    refuse("the scan's ", file.size(), " bytes are not whole points of ", width,
           " floats; it is truncated, or needs another --floats-per-point");
  }
  cloud result{{},
               join(width, " floats a point",
                    floats_per_point ? "" : "; --floats-per-point overrides that")};
  result.points.resize(floats.size() / width);
  std::size_t specks = 0;
  for (std::size_t i = 0; i < result.points.size(); ++i) {
    std::copy_n(&floats[i * width], std::min<std::size_t>(4, width), result.points[i].begin());
    const double x = std::abs(result.points[i][0]);
    specks += x > 0 && x < 1e-18 ? 1 : 0;
  }
  // No sensor measures so little, but a quarter of all bit patterns are that small.
  if (specks > 2 + result.points.size() / 16) {
    refuse("its numbers are not little-endian float32; if they are float64, save them with ",
           "numpy.save, or convert them with astype(\"float32\")");
  }
  return result;
}

}  // namespace example::scans
