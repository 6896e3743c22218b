// Each file in images/ is 24 x 16 pixels of (40 + 4 x, 60 + 6 y, 200 - 2 x - 2 y), or the first of
// those as grey.

#include <doctest/doctest.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "support/picture.hpp"
#include "support/scan.hpp"

namespace {

const std::filesystem::path images = std::filesystem::path(__FILE__).parent_path() / "images";

struct scratch_file {
  std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("strida test " + std::to_string(getpid()));

  explicit scratch_file(std::string_view bytes) { std::ofstream(path, std::ios::binary) << bytes; }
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
      error = std::max(error, std::abs(picture.bytes[i] - levels[grey ? 0 : i % 3]));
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

TEST_CASE("examples: scans of 4 and 5 floats a point") {
  float floats[20];
  for (int i = 0; i < 20; ++i) floats[i] = static_cast<float>(i);
  const std::string_view bytes(reinterpret_cast<const char*>(floats), sizeof floats);
  CHECK(example::read_scan(scratch_file(bytes).path, 4).at(4) == example::point{16, 17, 18});
  CHECK(example::read_scan(scratch_file(bytes).path, 5).at(3) == example::point{15, 16, 17});
  CHECK_THROWS_WITH(example::read_scan(scratch_file(bytes.substr(0, 60)).path, 4),
                    doctest::Contains("truncated, or needs another --floats-per-point"));
  CHECK_THROWS_WITH(example::read_scan(scratch_file("").path), doctest::Contains("empty"));
  CHECK_THROWS_WITH(example::read_scan(scratch_file(bytes).path, 2), doctest::Contains("4 or 5"));
}

}  // namespace
