#pragma once

#include <libexif/exif-data.h>
#include <stb_image.h>
#include <stb_image_write.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <strida/core/view.hpp>
#include <string>
#include <vector>

namespace example {

using colour = std::array<std::uint8_t, 3>;

/// 8-bit RGB pixels.
struct picture {
  int width;
  int height;
  std::vector<std::uint8_t> bytes = std::vector<std::uint8_t>(std::size_t{3} * width * height, 20);

  /// (1, 3, height, width): channels-last memory is only a matter of strides.
  strida::view<std::uint8_t, 4> view() {
    return strida::make_view(bytes.data(), {1, height, width, 3}).permute({0, 3, 1, 2});
  }

  void plot(std::int64_t x, std::int64_t y, colour ink) {
    if (x >= 0 && x < width && y >= 0 && y < height)
      std::ranges::copy(ink, &bytes[3 * (y * width + x)]);
  }

  void save(const std::filesystem::path& path) const {
    if (stbi_write_png(path.c_str(), width, height, 3, bytes.data(), 0) == 0)
      throw std::runtime_error("cannot write " + path.string());
    std::printf("  wrote %s\n", path.c_str());
  }
};

/// EXIF's number for how the stored pixels lie: 1 is upright, and 5 to 8 have rows for columns.
inline int orientation_of(const std::filesystem::path& path) {
  const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(exif_data_new_from_file(path.c_str()),
                                                            exif_data_unref);
  const ExifEntry* const entry =
      exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->size < 2) return 1;
  const int number = exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
  return number >= 1 && number <= 8 ? number : 1;
}

/// As a viewer shows it: upright, and over white where it is transparent.
inline picture read_picture(const std::filesystem::path& path) {
  if (std::filesystem::file_size(path) == 0)
    throw std::runtime_error(path.string() + ": the file is empty");
  int width = 0;
  int height = 0;
  const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
      stbi_load(path.c_str(), &width, &height, nullptr, 4), stbi_image_free);
  if (!pixels)
    throw std::runtime_error(path.string() +
                             ": the file is truncated, or is not a PNG or JPEG image (" +
                             stbi_failure_reason() + ")");
  auto rgba = strida::make_view(pixels.get(), {height, width, 4});
  const int orientation = orientation_of(path);
  if (orientation > 4) rgba = rgba.permute({1, 0, 2});
  if (orientation % 4 == 2 || orientation % 4 == 3) rgba = rgba.flip(1);
  if (orientation % 4 == 3 || orientation % 4 == 0) rgba = rgba.flip(0);

  picture result{static_cast<int>(rgba.extent(1)), static_cast<int>(rgba.extent(0))};
  auto level = result.bytes.begin();
  for (int y = 0; y < result.height; ++y) {
    for (int x = 0; x < result.width; ++x) {
      for (int channel = 0; channel < 3; ++channel)
        *level++ = 255 - ((255 - rgba(y, x, channel)) * rgba(y, x, 3) + 127) / 255;
    }
  }
  return result;
}

/// Discs over a chequered colour ramp.
inline picture generate_picture() {
  picture result{600, 400};
  for (int y = 0; y < result.height; ++y) {
    for (int x = 0; x < result.width; ++x) {
      const double shade = (x / 50 + y / 50) % 2 == 0 ? 1 : 0.7;
      const auto level = [&](double fraction) {
        return static_cast<std::uint8_t>(255 * shade * fraction);
      };
      colour ink{level(x / 600.0), level(y / 400.0), level(1 - x / 800.0)};
      if (std::hypot(x - 200, y - 180) < 90) ink = {250, 210, 60};
      if (std::hypot(x - 400, y - 240) < 60) ink = {30, 40, 60};
      result.plot(x, y, ink);
    }
  }
  return result;
}

}  // namespace example
