// Each file in images/ is 24 x 16 pixels of (40 + 4 x, 60 + 6 y, 200 - 2 x - 2 y), or the first of
// those as grey. Where it has alpha, that is 128.

#include <doctest/doctest.h>

#include <fstream>
#include <sstream>

#include "examples/scratch_file.hpp"
#include "support/picture.hpp"

namespace {

using test::scratch_file;

const std::filesystem::path images = std::filesystem::path(__FILE__).parent_path() / "images";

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

}  // namespace
