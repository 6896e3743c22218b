// The examples' reader of scans, on each format.

#include <doctest/doctest.h>

#include <span>

#include "examples/scan_samples.hpp"
#include "examples/scratch_file.hpp"
#include "support/scan.hpp"

namespace {

using test::scratch_file;
using test::scans::little;
using test::scans::npy;
using test::scans::sample;
using test::scans::sample_points;

example::scan_file open(const std::string& bytes, const std::string& ending = "") {
  return example::scan_file(scratch_file(bytes, ending).path);
}

void check_refusal(const std::string& bytes, const char* cause, const std::string& ending = "") {
  const scratch_file file(bytes, ending);
  CHECK_THROWS_WITH(example::scan_file{file.path}, doctest::Contains(cause));
  CHECK_THROWS_WITH(example::scan_file{file.path}, doctest::Contains(file.path.string().c_str()));
}

std::string replaced(std::string text, const std::string& old, const std::string& with) {
  REQUIRE(text.find(old) != std::string::npos);
  for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += with.size())
    text.replace(at, old.size(), with);
  return text;
}

/// The header of a PCD file of floats, with all that may be left out left out.
std::string pcd(const std::string& fields, std::int64_t count, const std::string& data = "ascii") {
  return "FIELDS " + fields + "\nPOINTS " + std::to_string(count) + "\nDATA " + data + "\n";
}

TEST_CASE("scans: each format gives its points, under any name and with any line ending") {
  for (const sample& file : test::scans::samples()) {
    CAPTURE(file.bytes());
    for (const std::string ending : {file.ending.c_str(), ".PCD", ".bin", ""})
      CHECK(open(file.bytes(), ending).points<4>() == sample_points);
    if (file.header.empty()) continue;
    for (const char* const newline : {"\r\n", "\r"}) {
      const std::string data = file.is_text ? replaced(file.data, "\n", newline) : file.data;
      CHECK(open(replaced(file.header, "\n", newline) + data).points<4>() == sample_points);
    }
    CHECK(open("\xEF\xBB\xBF" + file.bytes()).points<4>() == sample_points);
    CHECK(open(file.bytes() + std::string(4000, file.is_text ? '\n' : '\0')).points<4>() ==
          sample_points);
    if (file.is_text)
      CHECK(open(file.bytes().substr(0, file.bytes().size() - 1)).points<4>() == sample_points);
  }
}

TEST_CASE("scans: a file that is cut short anywhere, or holds uncounted points, is refused") {
  for (const sample& file : test::scans::samples()) {
    const std::string whole = file.bytes();
    CAPTURE(whole);
    for (std::size_t size = 0; size < whole.size() - (file.is_text ? 1 : 0); ++size) {
      CAPTURE(size);
      const bool is_in_data = size >= file.header.size() && size > 10;
      check_refusal(whole.substr(0, size), is_in_data ? "truncated" : "", file.ending);
    }
    check_refusal(whole + "1 2 3\n", "6 bytes more than its header describes");
  }
}

TEST_CASE("scans: a header that promises too much is refused before memory is taken") {
  const char* const cause = "truncated: its header promises at least";
  for (const std::int64_t count : {std::int64_t{50'000'000}, std::int64_t{1} << 62U}) {
    const std::string number = std::to_string(count);
    check_refusal(pcd("x y z", count) + "1 2 3\n", cause);
    check_refusal(pcd("x y z", count, "binary") + little<float>(1, 2, 3), cause);
    check_refusal(npy("'<f4'", "(" + number + ", 4)", little<float>(1, 2, 3, 4)), cause);
    check_refusal(replaced(test::scans::pcd_samples()[1].bytes(), "1 1 3 2", "1 1 3 " + number),
                  cause);
    for (const sample& file : test::scans::ply_samples()) {
      check_refusal(replaced(file.bytes(), "vertex 3", "vertex " + number), cause);
      check_refusal(replaced(file.bytes(), "face 2", "face " + number), cause);
      // An element with no properties takes no room, and must take no time.
      CHECK(open(replaced(file.bytes(), "edge 0", "edge " + number)).points<4>() == sample_points);
    }
  }
  const auto block = [](std::int64_t count, std::uint32_t packed, std::uint32_t unpacked) {
    return pcd("x y z", count, "binary_compressed") + little<std::uint32_t>(packed, unpacked) +
           "1234";
  };
  check_refusal(block(1, 4, 4'000'000'000),
                "claims to hold 4000000000 bytes, but its 1 points take 12");
  check_refusal(block(300'000'000, 4, 3'600'000'000),
                "block of 4 bytes cannot hold the 3600000000");
  check_refusal(block(300'000'000, 50'000'000, 3'600'000'000), "the limit is 2 GiB");
  check_refusal(block(1, 4'000'000'000, 12), cause);
  check_refusal(block(1, 4, 12), "its compressed block is damaged");
  check_refusal("ply\ncomment " + std::string(1 << 20, 'a'), "longer than a megabyte");

  // These files have holes, and so take no room.
  const scratch_file large(npy("'|u1'", "(100000001, 3)", ""));
  std::filesystem::resize_file(large.path, 400'000'000);
  CHECK_THROWS_WITH(example::scan_file{large.path}, doctest::Contains("100 million points"));
  std::filesystem::resize_file(large.path, 3'000'000'000);
  CHECK_THROWS_WITH(example::scan_file{large.path}, doctest::Contains("the limit is 2 GiB"));
}

TEST_CASE("scans: a refusal names the line and what is wrong with it") {
  check_refusal(pcd("x y z", 1) + "1,5 2 3\n", R"(line 4, "1,5 2 3", has "1,5" where a number)");
  check_refusal(pcd("x y z", 2) + "1 2 3 4\n5 6\n", R"(line 4, "1 2 3 4", has more values)");
  check_refusal(pcd("x y z", 2) + "1.0 2.0\n3 4 5 6\n", "has fewer values");
  check_refusal(pcd("x y z", -1), R"(has "-1" where a count)");
  check_refusal(pcd("x y z", 0), "the scan is empty");
  check_refusal(pcd("x y z", 1) + "nan 0 0", "no point of it is finite");
  check_refusal(pcd("x y \x1B[2J", 1) + "1 2 3",
                R"(no field z of one number; its fields are "x y ?[2J")");
  check_refusal(pcd("x y z X", 1) + "1 2 3 4", "two fields named x");
  check_refusal(pcd("x y z", 1, "zipped"), "should say ascii, binary or binary_compressed");
  const std::string organised = test::scans::pcd_samples()[1].bytes();
  check_refusal(replaced(organised, "HEIGHT 2", "HEIGHT 3"),
                "4 POINTS, but a WIDTH of 2 and a HEIGHT of 3");
  check_refusal(replaced(organised, "SIZE 4 8", "SIZE 4"), "a value for each of 8 FIELDS");
  check_refusal(replaced(organised, "SIZE 4 8", "SIZE 4 3"), "no field z of one number");
  check_refusal(replaced(organised, "COUNT 1 1", "COUNT 1 2"), "no field z of one number");
  const std::string mesh = test::scans::ply_samples()[1].bytes();
  check_refusal(replaced(mesh, "element vertex", "element point"), "one element named vertex");
  check_refusal(replaced(mesh, "double z", "real z"), R"(unknown type "real")");
  check_refusal(replaced(mesh, little<std::int16_t>(2) + "ab", "\xFF\xFF--"), "negative length");
  check_refusal(npy("[('x', '|O')]", "(1,)", ""), "holds Python objects");
  check_refusal(npy("[('at', [('x', '<f4')])]", "(1,)", ""), "has fields of its own");
  check_refusal(npy("'<c8'", "(1, 3)", ""), R"(the type "<c8")");
  check_refusal(little<float>(1, 2, 3, 4), "is not the start of a PLY file", ".PLY");
  check_refusal(little<float>(1, 2, 3, 4), "it is not a .npy file", ".NPY");
}

TEST_CASE("scans: the intensity is found by its name, and the note says what was done") {
  for (const std::string name : {"Intensity", "intensities", "i", "scalar_reflectance",
                                 "reflectivity", "remission", "signal"}) {
    const example::scan_file file = open(pcd("ring " + name + " x y z", 1) + "9 4 1 2 3");
    CHECK(file.points<4>() == test::scans::points{{1, 2, 3, 4}});
    CHECK(file.note().ends_with("the intensity from its field \"" + name + "\""));
  }
  CHECK(open(pcd("x y z reflectivity intensity", 1) + "1 2 3 9 4").points<4>().at(0)[3] == 4);
  const example::scan_file coloured =
      open(pcd("x y z rgb", 3) + "1 2 3 9\ninf 0 0 9\n0 3.4028e38 0 9");
  CHECK(coloured.points<4>() == test::scans::points{{1, 2, 3, 0}});
  CHECK(coloured.note() ==
        "read as a PCD file (ascii), with no intensity; left out 2 points that are not finite");
}

TEST_CASE("scans: a NumPy array may be transposed, but an image does not pass for points") {
  std::string counting;
  for (int i = 0; i < 400; ++i) counting += little<std::int16_t>(i);
  const auto second_of = [&](const char* shape, bool is_fortran = false) {
    return open(npy("'<i2'", shape, counting, is_fortran)).points<4>().at(1);
  };
  CHECK(second_of("(4, 100)") == std::array<float, 4>{1, 101, 201, 301});
  CHECK(second_of("(1, 4, 100)", true) == std::array<float, 4>{4, 5, 6, 7});
  CHECK(second_of("(100, 4)", true) == std::array<float, 4>{1, 101, 201, 301});
  CHECK(second_of("(20, 20)") == std::array<float, 4>{20, 21, 22, 23});
  for (const char* const shape :
       {"(400,)", "(200, 2)", "(8, 50)", "(16, 1024)", "(480, 640)", "(2, 3, 1024)", "()"})
    check_refusal(npy("'<i2'", shape, counting), "does not tell points from fields");
}

TEST_CASE("scans: coordinates on a map's grid keep their millimetres") {
  const auto at = [](double east, double north) {
    return little<double>(500'000 + east, 5'400'000 + north, 300.5);
  };
  const example::scan_file first =
      open(npy("'<f8'", "(3, 3)", at(-9, -9) + at(0.001, 0.002) + at(9, 9)));
  CHECK(first.origin() == example::scans::position{500'000, 5'400'000, 301});
  CHECK(first.note().find("subtracted (500000, 5400000, 301)") != std::string::npos);
  CHECK(std::abs(first.points().at(1)[0] - 0.001F) < 1e-8F);
  CHECK(std::abs(first.points().at(1)[1] - 0.002F) < 1e-8F);
  const scratch_file next(npy("'<f8'", "(1, 3)", at(20.125, 30.125)));
  CHECK(example::scan_file(next.path, {}, first.origin()).points().at(0) ==
        example::point{20.125F, 30.125F, -0.5F});

  // What float32 holds exactly stays where it is, and so does a cloud with one stray point.
  CHECK(open(pcd("x y z", 1) + "500000 0 0").points().at(0) == example::point{500'000, 0, 0});
  const example::scan_file stray = open(pcd("x y z", 3) + "1 1 1\n2 2 2\n3 5400000.125 3");
  CHECK(stray.points().at(0) == example::point{1, 1, 1});
  CHECK(stray.note().ends_with("float32 rounds its coordinates by up to 0.125"));
}

TEST_CASE("scans: other kinds of file do not pass for raw floats") {
  std::string doubles;
  for (const example::point& p : example::generate_scan()) {
    if (doubles.size() < 9600) doubles += little<double>(p[0], p[1], p[2], 0.5);
  }
  check_refusal(doubles, "not little-endian float32", ".bin");
  check_refusal("1 2 3 4\n5 6 7 8\n", "text with no PCD or PLY header", ".xyz");
  check_refusal("LASF" + std::string(12, '\0'), "a LAS or LAZ file", ".las");
  check_refusal("PK\3\4" + std::string(12, '\0'), "a PyTorch checkpoint for --weights", ".bin");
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

TEST_CASE("scans: a raw scan's columns tell its width, in any order of its points") {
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

TEST_CASE("scans: KITTI's and nuScenes' files need no flag, however few their points") {
  auto points = example::generate_scan();
  for (const bool shuffles : {false, true}) {
    if (shuffles) std::shuffle(points.begin(), points.end(), std::mt19937(1));
    for (int count = 1; count <= 40; ++count) {
      CAPTURE(count);
      const std::vector few(points.begin(), points.begin() + count);
      CHECK(read(records(few, 4), ".bin").points() == few);
      CHECK(read(records(few, 5), ".PCD.bin").points() == few);
    }
  }
  CHECK(read(std::vector<float>(600), ".bin").points().size() == 150);
}

TEST_CASE("scans: a raw scan's width may be given, and a broken scan is refused") {
  const std::vector<float> floats = records(interleaved_beams(0), 4);
  CHECK(read(floats, ".bin", 8).points().at(1) == interleaved_beams(0)[2]);
  CHECK(read(std::vector<float>{1, 2, 3}, ".bin", 3).points<4>().at(0) ==
        std::array<float, 4>{1, 2, 3, 0});
  // What is left would be whole points of 5.
  CHECK_THROWS_WITH(read(std::span(floats).first(1005), ".bin"),
                    doctest::Contains("4 floats; it is truncated, or needs another --floats-per"));
  auto sector = interleaved_beams(0.04F);
  sector.resize(240);
  CHECK(read(records(sector, 4), ".bin").points() == sector);
  CHECK_THROWS_WITH(read(records(sector, 6), ".bin"), doctest::Contains("give --floats-per-point"));
  CHECK_THROWS_WITH(read({}, ".bin"), doctest::Contains("empty"));
  CHECK_THROWS_WITH(read(floats, ".bin", 2), doctest::Contains("3 floats or more"));
}

}  // namespace
