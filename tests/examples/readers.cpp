// Each file in images/ is 24 x 16 pixels of (40 + 4 x, 60 + 6 y, 200 - 2 x - 2 y), or the first of
// those as grey. Where it has alpha, that is 128.

#include <doctest/doctest.h>
#include <unistd.h>

#include <fstream>
#include <span>
#include <sstream>

#include "support/picture.hpp"
#include "support/scan.hpp"

namespace {

const std::filesystem::path images = std::filesystem::path(__FILE__).parent_path() / "images";

struct scratch_file {
  std::filesystem::path path;

  explicit scratch_file(std::string_view bytes, const std::string& ending = "")
      : path(std::filesystem::temp_directory_path() /
             ("strida test " + std::to_string(getpid()) + ending)) {
    std::ofstream(path, std::ios::binary) << bytes;
  }
  scratch_file(const scratch_file&) = delete;
  scratch_file& operator=(const scratch_file&) = delete;
  ~scratch_file() { unlink(path.c_str()); }
};

TEST_CASE("examples: each kind of image gives its pixels") {
  for (const auto& file : std::filesystem::directory_iterator(images)) {
    const std::string name = file.path().filename();
    CAPTURE(name);
    const bool grey = name.starts_with("grey") || name.starts_with("palette");
    auto picture = example::read_picture(file.path());
    REQUIRE(picture.view().shape() == strida::dims<4>{1, 3, 16, 24});
    int error = 0;
    for (int i = 0; i < 3 * 16 * 24; ++i) {
      const int x = i / 3 % 24, y = i / 3 / 24;
      const int levels[] = {40 + 4 * x, 60 + 6 * y, 200 - 2 * x - 2 * y};
      const int level = levels[grey ? 0 : i % 3];
      const int shown = name.ends_with("alpha.png") ? (128 * level + 127 * 256) / 255 : level;
      error = std::max(error, std::abs(picture.bytes[i] - shown));
    }
    CHECK(error <= (name.ends_with(".jpg") ? 3 : 0));
  }
}

TEST_CASE("examples: an image that is cut short is refused") {
  for (const auto& file : std::filesystem::directory_iterator(images)) {
    std::ostringstream whole;
    whole << std::ifstream(file.path(), std::ios::binary).rdbuf();
    // The last four bytes of a PNG are only the checksum of its end mark.
    for (std::size_t size = 0; size + 4 < whole.str().size(); ++size) {
      INFO(file.path().filename().string(), " cut to ", size);
      const scratch_file cut(whole.str().substr(0, size));
      CHECK_THROWS_WITH(example::read_picture(cut.path),
                        doctest::Contains(size == 0 ? "empty" : "truncated"));
    }
  }
}

TEST_CASE("examples: a photograph is turned upright by its EXIF orientation") {
  std::ostringstream stored;
  stored << std::ifstream(images / "baseline.jpg", std::ios::binary).rdbuf();
  auto plain = example::read_picture(images / "baseline.jpg");
  // The stored (x, y) of the top left and the top right corners, as they are shown.
  const int corners[8][4] = {{0, 0, 23, 0}, {23, 0, 0, 0}, {23, 15, 0, 15}, {0, 15, 23, 15},
                             {0, 0, 0, 15}, {0, 15, 0, 0}, {23, 15, 23, 0}, {23, 0, 23, 15}};
  for (char orientation = 1; orientation <= 8; ++orientation) {
    CAPTURE(int{orientation});
    using namespace std::string_literals;
    const std::string segment = "\xFF\xE1\0\42Exif\0\0MM\0*\0\0\0\10\0\1\1\22\0\3\0\0\0\1\0"s +
                                orientation + std::string(6, 0);
    auto shown = example::read_picture(scratch_file(stored.str().insert(2, segment)).path);
    REQUIRE(shown.width == (orientation > 4 ? 16 : 24));
    const int* const from = corners[orientation - 1];
    for (int channel = 0; channel < 3; ++channel) {
      CHECK(shown.view()(0, channel, 0, 0) == plain.view()(0, channel, from[1], from[0]));
      CHECK(shown.view()(0, channel, 0, shown.width - 1) ==
            plain.view()(0, channel, from[3], from[2]));
    }
  }
}

template <class... Width>
example::scan_file read(std::span<const float> floats, const char* ending, Width... width) {
  const std::string_view bytes(reinterpret_cast<const char*>(floats.data()), floats.size_bytes());
  return example::scan_file(scratch_file(bytes, ending).path, width...);
}

/// Each point, and then an intensity, a ring, a time, and zeros.
std::vector<float> records(const std::vector<example::point>& points, std::size_t width) {
  std::vector<float> floats;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const auto [x, y, z] = points[i];
    std::vector<float> record{x, y, z, 0.01F * (i * 37 % 100), 1.0F * (i % 32), 1e-5F * i};
    record.resize(width);
    floats.insert(floats.end(), record.begin(), record.end());
  }
  return floats;
}

/// A quarter of a turn by 16 beams, which point down and up in turn. The highest have no return.
std::vector<example::point> interleaved_beams(float stagger) {
  std::vector<example::point> points;
  for (int ray = 0; ray < 1680; ++ray) {
    const int beam = ray % 16;
    const float range = beam % 2 == 0 ? 4.0F + beam : beam < 11 ? 60 : 0;
    const float yaw = 1e-3F * (ray - beam) + stagger * (beam % 4);
    points.push_back(
        {range * std::cos(yaw), range * std::sin(yaw), beam % 2 == 0 ? -1.7F : range / 9});
  }
  return points;
}

TEST_CASE("examples: a scan's columns tell its width, in any order of its points") {
  auto street = example::generate_scan(), shuffled = street;
  std::shuffle(shuffled.begin(), shuffled.end(), std::mt19937(1));
  // With these counts, every width has a size that also fits 3, 4, 5, 6 and 7.
  for (std::size_t i = 0; i < 1260; ++i) street[i] = street[i * street.size() / 1260];
  street.resize(1260);
  shuffled.resize(420);
  for (const auto& points : {street, shuffled, interleaved_beams(0), interleaved_beams(0.02F)}) {
    for (const std::size_t width : {3, 4, 5, 6, 7, 8, 10}) {
      CAPTURE(width);
      for (const char* const ending : {".bin", ".pcd.bin"})
        CHECK(read(records(points, width), ending).points() == points);
    }
  }
}

TEST_CASE("examples: KITTI's and nuScenes' files need no flag, however few their points") {
  auto points = example::generate_scan();
  for (const bool shuffles : {false, true}) {
    if (shuffles) std::shuffle(points.begin(), points.end(), std::mt19937(1));
    for (int count = 1; count <= 40; ++count) {
      CAPTURE(count);
      const std::vector few(points.begin(), points.begin() + count);
      CHECK(read(records(few, 4), ".bin").width == 4);
      CHECK(read(records(few, 5), ".PCD.bin").width == 5);
    }
  }
  CHECK(read(std::vector<float>(600), ".bin").width == 4);
}

TEST_CASE("examples: a scan's width may be given, and a broken scan is refused") {
  const std::vector<float> floats = records(interleaved_beams(0), 4);
  CHECK(read(floats, ".bin", 8).points().at(1) == interleaved_beams(0)[2]);
  CHECK(read(std::vector<float>{1, 2, 3}, ".bin", 3).points<4>().at(0) ==
        std::array<float, 4>{1, 2, 3, 0});
  // What is left would be whole points of 5.
  CHECK_THROWS_WITH(read(std::span(floats).first(1005), ".bin"),
                    doctest::Contains("4 floats; it is truncated, or needs another --floats-per"));
  auto sector = interleaved_beams(0.04F);
  sector.resize(240);
  CHECK(read(records(sector, 4), ".bin").width == 4);
  CHECK_THROWS_WITH(read(records(sector, 6), ".bin"), doctest::Contains("give --floats-per-point"));
  CHECK_THROWS_WITH(read({}, ".bin"), doctest::Contains("empty"));
  CHECK_THROWS_WITH(read(floats, ".bin", 2), doctest::Contains("3 floats or more"));
  CHECK_THROWS_WITH(read(floats, ".PLY"), doctest::Contains("the .ply format is not read"));
  CHECK_THROWS_WITH(read(floats, ".pcd"), doctest::Contains("the .pcd format is not read"));
}

}  // namespace
