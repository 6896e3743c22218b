#pragma once

// The same three points in each format, laid out as awkwardly as it allows. The tests read them,
// and the fuzzer starts from them.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

namespace test::scans {

using points = std::vector<std::array<float, 4>>;

inline const points sample_points{{1.5F, -2, 0.25F, 7}, {-3, 400, 5.5F, 0}, {0.125F, 6, -7, 255}};

/// The bytes of each value, as a T.
template <class T, class... Values>
std::string little(Values... values) {
  const std::array<T, sizeof...(values)> stored{static_cast<T>(values)...};
  return {reinterpret_cast<const char*>(stored.data()), sizeof stored};
}

template <class T, class... Values>
std::string big(Values... values) {
  std::string bytes = little<T>(values...);
  for (auto at = bytes.begin(); at != bytes.end(); at += sizeof(T))
    std::reverse(at, at + sizeof(T));
  return bytes;
}

/// Joins record(x, y, z, intensity) of each point.
template <class Record>
std::string each_point(const Record& record) {
  std::string bytes;
  for (const auto& p : sample_points) bytes += record(p[0], p[1], p[2], p[3]);
  return bytes;
}

inline std::string npy(const std::string& type, const std::string& shape, const std::string& data,
                       bool is_fortran = false) {
  const std::string header = "{'descr': " + type +
                             ", 'fortran_order': " + (is_fortran ? "True" : "False") +
                             ", 'shape': " + shape + ", }  \n";
  return "\x93NUMPY" + little<char>(1, 0) + little<std::uint16_t>(header.size()) + header + data;
}

/// LZF's form of `bytes` and then of `zeros` zeros, from 10 to 265: runs of literal bytes, and a
/// match that repeats the byte before it.
inline std::string lzf_block(const std::string& bytes, std::size_t zeros) {
  std::string packed;
  for (std::size_t at = 0; at < bytes.size(); at += 32)
    packed += little<char>(bytes.substr(at, 32).size() - 1) + bytes.substr(at, 32);
  packed += little<std::uint8_t>(0, 0, 0xE0, zeros - 10, 0);
  return little<std::uint32_t>(packed.size(), bytes.size() + zeros) + packed;
}

struct sample {
  std::string ending, header, data;
  bool is_text = false;

  std::string bytes() const { return header + data; }
};

/// Each is an organised cloud of 2 x 2, whose last beam had no return.
inline std::vector<sample> pcd_samples() {
  const std::string header =
      "# .PCD v0.7 - Point Cloud Data file format\nVERSION 0.7\n"
      "FIELDS rgb z _ normal intensity x y ring\nSIZE 4 8 1 4 1 4 2 4\nTYPE F F U F U F I U\n"
      "# a comment\nCOUNT 1 1 3 2 1 1 1 1\nWIDTH 2\nHEIGHT 2\nVIEWPOINT 9 9 9 1 0 0 0\nPOINTS 4\n";
  const auto record = [](float x, float y, float z, float intensity) {
    return little<std::uint32_t>(0xFFFF8040) + little<double>(z) + "\n\r\n" + little<float>(8, 9) +
           little<std::uint8_t>(intensity) + little<float>(x) + little<std::int16_t>(y) +
           little<std::uint32_t>(0);
  };
  const std::string before = std::string(16, 'c') + little<double>(0.25, 5.5, -7, NAN);
  const std::string after = std::string(32, 'n') + little<std::uint8_t>(7, 0, 255, 0) +
                            little<float>(1.5, -3, 0.125, NAN) +
                            little<std::int16_t>(-2, 400, 6, 0);
  const std::string compressed = header + "DATA binary_compressed\n";
  return {{".pcd", header + "DATA ascii\n",
           "4.2108e+06 0.25 0 0 0 8 9 7 1.5 -2 0\n4294934592\t+5.5  0 0 0 nan nan 0 -3e0 400 0 \n\n"
           " nan -7 0 0 0 8 9 255 .125 6 0\n0 nan 0 0 0 8 9 0 -NaN 0 0\n",
           true},
          {".pcd", header + "DATA binary\n", each_point(record) + record(NAN, 0, NAN, 0)},
          {".pcd", compressed, lzf_block(before + after, 16)},
          {".pcd", compressed, lzf_block(before + std::string(12, '_') + after, 16)}};
}

/// Each has faces before its vertices, a list among their properties, and a camera after them.
inline std::vector<sample> ply_samples() {
  const auto header = [](const std::string& format) {
    return "ply\nformat " + format + " 1.0\ncomment end_header is to come\nobj_info a scan\n" +
           "element face 2\nproperty list uchar int vertex_indices\nelement edge 0\n"
           "element vertex 3\nproperty double z\nproperty uchar red\nproperty list int16 char "
           "tags\n"
           "property float32 X\nproperty ushort scalar_Intensity\nproperty int y\n"
           "element camera 1\nproperty float x\nend_header\n";
  };
  const auto binary = [](bool is_big) {
    const auto as = [&](auto type, auto... values) {
      return is_big ? big<decltype(type)>(values...) : little<decltype(type)>(values...);
    };
    const auto vertex = [&](float x, float y, float z, float intensity) {
      return as(0.0, z) + "\n" + as(std::int16_t{}, 2) + "ab" + as(0.0F, x) +
             as(std::uint16_t{}, intensity) + as(0, y);
    };
    return "\3" + as(0, 0, 1, 2) + "\4" + as(0, 0, 1, 2, 0) + each_point(vertex) + as(0.0F, 9);
  };
  return {{".ply", header("ascii"),
           "3 0 1 2\n4 0 1 2 0\n0.25 9 2 1 1 1.5 7 -2\n5.5 9 0 -3 0 400\n-7 9 1 1 0.125 255 6\n9\n",
           true},
          {".ply", header("binary_little_endian"), binary(false)},
          {".ply", header("binary_big_endian"), binary(true)}};
}

inline std::vector<sample> npy_samples() {
  const auto record = [](float x, float y, float z, float intensity) {
    return little<std::uint8_t>(intensity) + "pad" + big<double>(z) + std::string(8 + 8 + 24, 'u') +
           little<float>(x) + little<std::int64_t>(y);
  };
  const std::string fields =
      "[('intensity', '|u1'), ('', '|V3'), ('z', '>f8'), (\"it's\", '<U2'), ('t', '<M8[ns]'), "
      "('pose', '<f4', (2, 3)), (('a title', 'x'), '<f4'), (u'y', '<i8')]";
  const auto wide = [](auto... values) { return big<double>(values..., 99); };
  // Element (row, column, field) of a cloud of 2 x 2 lies at row + 2 column + 4 field.
  const std::string planes =
      little<float>(1.5, 0.125, -3, NAN, -2, 6, 400, NAN, 0.25, -7, 5.5, NAN, 7, 255, 0, 0);
  return {
      {".npy", "", npy("'<f4'", "(3, 4)", each_point(little<float, float, float, float, float>))},
      {".npy", "", npy("'>f8'", "(1, 3, 5)", each_point(wide))},
      {".npy", "", npy("'<f4'", "(2, 2, 4)", planes, true)},
      {".npy", "", npy(fields, "(3,)", each_point(record))}};
}

inline std::vector<sample> samples() {
  std::vector<sample> all = pcd_samples();
  for (const auto& more : {ply_samples(), npy_samples()})
    all.insert(all.end(), more.begin(), more.end());
  return all;
}

}  // namespace test::scans
