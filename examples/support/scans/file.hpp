#pragma once

// Reads a scan in any of the formats, as float32 points. docs/files.md has the rules.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "npy.hpp"
#include "pcd.hpp"
#include "ply.hpp"
#include "raw.hpp"

namespace example::scans {

using position = std::array<double, 3>;

/// A file's first bytes tell its format, and failing that its name does.
inline cloud read_cloud(source& file, std::optional<std::int64_t> floats_per_point) {
  const std::string name = lower_case(file.path().filename().string());
  text_lines lines(file.head());
  std::string word;
  while (lines.next_line() && (word = lower_case(lines.next_word())).starts_with('#')) continue;
  if (file.head().starts_with(strida::detail::npy_signature)) return read_npy(file);
  if (word == "ply") return read_ply(file);
  if (word == "version" || word == "fields" || name.ends_with(".pcd")) return read_pcd(file);
  if (name.ends_with(".ply")) return read_ply(file);
  if (name.ends_with(".npy")) return read_npy(file);
  // nuScenes has 5 floats for a point, and KITTI has 4.
  return read_raw(file, floats_per_point, name.ends_with(".pcd.bin") ? 5 : 4);
}

/// The most by which float32 moves a coordinate that is measured from `origin`.
inline double rounding_error(const cloud& stored, const position& origin) {
  double worst = 0;
  for (const auto& point : stored.points) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const double exact = point[axis] - origin[axis];
      worst = std::max(worst, std::abs(exact - static_cast<float>(exact)));
    }
  }
  return worst;
}

/// Zero, unless the cloud lies so far out that float32 would lose millimetres, as on a map's grid,
/// where its steps are half a metre. Then it is the median, which stray points do not move.
inline position origin_for(const cloud& stored) {
  position median{};
  std::vector<double> values(stored.points.size());
  for (std::size_t axis = 0; axis < 3; ++axis) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = stored.points[i][axis];
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::nth_element(values.begin(), middle, values.end());
    median[axis] = std::round(*middle);
  }
  const bool is_distant = std::hypot(median[0], median[1], median[2]) > 10'000;
  return is_distant && rounding_error(stored, {}) > 0 ? median : position{};
}

class scan_file {
 public:
  /// `floats_per_point` matters only to a raw scan. Scans that are to be compared share an
  /// `origin`. Throws std::runtime_error with the file's name and the cause.
  explicit scan_file(const std::filesystem::path& path,
                     std::optional<std::int64_t> floats_per_point = {},
                     const std::optional<position>& origin = {}) try {
    source file(path);
    stored_ = read_cloud(file, floats_per_point);
    note_ = "read as " + stored_.description;
    // A beam that had no return is NaN, or with some drivers the greatest float.
    const std::size_t missing = std::erase_if(stored_.points, [](const auto& point) {
      return !(std::abs(point[0]) + std::abs(point[1]) + std::abs(point[2]) < 1e38);
    });
    if (stored_.points.empty())
      refuse(missing > 0 ? "no point of it is finite" : "the scan is empty");
    if (missing > 0) note_ += join("; left out ", missing, " points that are not finite");
    origin_ = origin ? *origin : origin_for(stored_);
    if (origin_ != position{}) {
      char text[160];
      std::snprintf(text, sizeof text, "(%.15g, %.15g, %.15g)", origin_[0], origin_[1], origin_[2]);
      note_ += join("; subtracted ", text, " from each point, to keep its precision in float32");
    }
    if (const double error = rounding_error(stored_, origin_); error > 0.001)
      note_ += join("; float32 rounds its coordinates by up to ", error);
  } catch (const strida::error&) {
    throw;  // The library has named the file.
  } catch (const std::runtime_error& cause) {
    refuse(path.string(), ": ", cause.what());
  }

  /// x, y, z, and with four fields the intensity, which is 0 if the file has none.
  template <std::size_t Fields = 3>
  std::vector<std::array<float, Fields>> points() const {
    static_assert(Fields == 3 || Fields == 4);
    std::vector<std::array<float, Fields>> result(stored_.points.size());
    for (std::size_t i = 0; i < result.size(); ++i) {
      for (std::size_t slot = 0; slot < Fields; ++slot)
        result[i][slot] =
            static_cast<float>(stored_.points[i][slot] - (slot < 3 ? origin_[slot] : 0));
    }
    return result;
  }

  /// What has been subtracted from each point.
  const position& origin() const { return origin_; }
  /// How the file was read, and all that was done to its points.
  const std::string& note() const { return note_; }

 private:
  cloud stored_;
  position origin_{};
  std::string note_;
};

}  // namespace example::scans
