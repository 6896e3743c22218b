#pragma once

// NumPy's .npy files: a signature, a version, the length of a header, that header as a Python
// dictionary, and then the elements.

#include <cerrno>
#include <charconv>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <random>
#include <strida/io/stored_array.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace strida {
namespace detail {

inline constexpr std::string_view npy_signature = "\x93NUMPY";

/// Reads the dictionary, whose values are a text, a flag and a tuple of integers.
class npy_header {
 public:
  npy_header(const binary_file& file, std::string_view text) : file_(file), rest_(text) {}

  void describe(stored_array& array) {
    unsigned seen = 0;
    for (expect("{"); !take("}"); take(",")) {
      const std::string_view key = quoted();
      expect(":");
      if (key == "descr") {
        seen |= 1U;
        read_type(array);
      } else if (key == "fortran_order") {
        seen |= 2U;
        array.is_column_major = take("True");
        if (!array.is_column_major) expect("False");
      } else if (key == "shape") {
        seen |= 4U;
        array.shape.clear();
        // Python 2 ended a long integer with an L.
        for (expect("("); !take(")"); take("L"), take(",")) array.shape.push_back(number(rest_));
      } else {
        fail();
      }
    }
    if (seen != 7) fail();
  }

 private:
  [[noreturn]] void fail() const { file_.fail("its header is not that of a .npy file"); }

  bool take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    const bool found = rest_.starts_with(token);
    if (found) rest_.remove_prefix(token.size());
    return found;
  }

  void expect(std::string_view token) {
    if (!take(token)) fail();
  }

  std::string_view quoted() {
    const char quote = take("'") ? '\'' : (expect("\""), '"');
    const std::string_view text = rest_.substr(0, rest_.find(quote));
    if (text.size() == rest_.size()) fail();
    rest_.remove_prefix(text.size() + 1);
    return text;
  }

  int64_t number(std::string_view& text) const {
    int64_t value = 0;
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (failure != std::errc{} || value < 0) fail();
    text.remove_prefix(to_unsigned(end - text.data()));
    return value;
  }

  void read_type(stored_array& array) {
    if (take("[")) file_.fail("its elements are records of several fields, which are not read");
    std::string_view name = quoted();
    array.type_name = name;
    array.is_big_endian = name.starts_with('>');
    name.remove_prefix(std::min(name.find_first_not_of("<>|="), name.size()));
    array.type = {};
    if (name.size() == 2 && std::string_view("biuf").find(name[0]) != std::string_view::npos)
      array.type = {name[0], static_cast<std::size_t>(name[1] - '0')};
  }

  const binary_file& file_;
  std::string_view rest_;
};

inline stored_array describe_npy(binary_file& file) {
  constexpr std::uint32_t longest_header = 1 << 20;
  char start[8] = {};
  if (file.size() >= sizeof start) file.read(0, start, sizeof start);
  if (!std::string_view(start, sizeof start).starts_with(npy_signature))
    file.fail("it is not a .npy file");
  if (start[6] < 1 || start[6] > 3)
    file.fail(join("its version is ", int{start[6]}, ", and not 1, 2 or 3"));
  std::uint32_t length = 0;
  const std::size_t length_bytes = start[6] == 1 ? 2 : 4;
  file.read(sizeof start, &length, length_bytes);
  if (length > longest_header) file.fail("its header is longer than a megabyte");
  std::string text(length, ' ');
  file.read(sizeof start + length_bytes, text.data(), length);
  stored_array array;
  array.label = "the array";
  array.offset = sizeof start + length_bytes + length;
  npy_header(file, text).describe(array);
  return array;
}

/// All that comes before the elements, which then begin at a multiple of 64 bytes.
template <int Rank>
std::string npy_start(stored_type type, const dims<Rank>& shape) {
  std::string text = join("{'descr': '", type.bytes == 1 ? "|" : "<", std::string(1, type.kind),
                          type.bytes, "', 'fortran_order': False, 'shape': ",
                          Rank == 1 ? join("(", shape[0], ",)") : join(shape), ", }");
  text.resize(to_unsigned(round_up(std::ssize(text) + 11, 64) - 11), ' ');
  const std::size_t length = text.size() + 1;
  return join(npy_signature,
              std::string{1, 0, static_cast<char>(length % 256), static_cast<char>(length / 256)},
              text, "\n");
}

}  // namespace detail

/// Reads a .npy file of `Rank` axes into host memory. Elements of another type are converted: to a
/// floating T by rounding, and to any other only if they keep their values.
template <class T, int Rank>
tensor<T, Rank> load_npy(const std::filesystem::path& path) {
  detail::binary_file file("load_npy", path);
  return detail::read_array<T, Rank>(file, detail::describe_npy(file));
}

/// Writes a host array as a .npy file, which appears whole or not at all. NumPy has no bfloat16, so
/// that is written as float.
template <detail::array Array>
void save_npy(const std::filesystem::path& path, const Array& array) {
  static_assert(std::same_as<typename Array::space, host_space>,
                "strida: only host memory can be saved; use copy_to_host");
  using T = std::conditional_t<std::same_as<typename Array::value_type, bfloat16>, float,
                               typename Array::value_type>;
  const auto values = detail::borrow(array);
  std::error_code failure;
  const auto check = [&](const std::filesystem::path& leftover) {
    if (!failure) return;
    std::error_code ignored;
    // Windows removes no file that is read-only.
    std::filesystem::permissions(leftover, std::filesystem::perms::owner_write, ignored);
    std::filesystem::remove(leftover, ignored);
    detail::fail_file("save_npy", path, failure.message());
  };
  // A link stays a link, and a file that is replaced keeps its permissions.
  const std::filesystem::path target = std::filesystem::weakly_canonical(path, failure);
  check({});
  const auto partial = std::filesystem::path(target) +=
      detail::join(".", std::random_device()(), ".partial");
  const auto old = std::filesystem::status(target, failure);
  failure.clear();
  if (exists(old) && !is_regular_file(old))
    detail::fail_file("save_npy", path, "it is not a plain file");
  std::ofstream file(partial, std::ios::binary);
  if (file && exists(old)) std::filesystem::permissions(partial, old.permissions(), failure);
  file << detail::npy_start(detail::stored_type_of<T>, values.shape());
  if (std::same_as<T, typename Array::value_type> && detail::is_row_major(values)) {
    const std::uint64_t bytes = detail::bytes_of<T>(values.size());
    for (std::uint64_t done = 0; done < bytes && file; done += detail::longest_transfer) {
      file.write(reinterpret_cast<const char*>(values.data()) + done,
                 static_cast<std::streamsize>(std::min(bytes - done, detail::longest_transfer)));
    }
  } else {
    for (std::int64_t i = 0; i < values.size() && file; ++i) {
      const T value = detail::convert<T>(values[detail::unravel(i, values.shape())]);
      file.write(reinterpret_cast<const char*>(&value), sizeof value);
    }
  }
  file.close();
  if (!file) failure.assign(errno != 0 ? errno : EIO, std::generic_category());
  check(partial);
  std::filesystem::rename(partial, target, failure);
  check(partial);
}

}  // namespace strida
