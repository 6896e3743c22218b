#pragma once

// Reads an array that lies in a file, whatever format's header has described it.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <strida/core/tensor.hpp>
#include <string>
#include <utility>
#include <vector>

namespace strida::detail {

/// The most bytes in one read or write. Windows and macOS refuse 2 GiB.
inline constexpr std::uint64_t longest_transfer = 1 << 30;

/// The path is given in UTF-8, since Windows' code page may lack its letters.
[[noreturn]] inline void fail_file(const char* function, const std::filesystem::path& path,
                                   const std::string& cause) {
  const auto name = path.u8string();
  throw error(join("strida::", function, ": ", std::string(name.begin(), name.end()), ": ", cause));
}

class binary_file {
 public:
  /// `reader` names the function in messages.
  binary_file(const char* reader, std::filesystem::path path)
      : reader_(reader), path_(std::move(path)) {
    std::error_code failure;
    size_ = std::filesystem::file_size(path_, failure);
    if (failure) fail(failure.message());
    stream_.open(path_, std::ios::binary);
    if (!stream_) fail("it cannot be opened");
  }

  std::uint64_t size() const { return size_; }

  void read(std::uint64_t at, void* to, std::uint64_t bytes) {
    stream_.clear();
    stream_.seekg(static_cast<std::streamoff>(at));
    for (std::uint64_t done = 0; done < bytes && stream_; done += longest_transfer) {
      stream_.read(static_cast<char*>(to) + done,
                   static_cast<std::streamsize>(std::min(bytes - done, longest_transfer)));
    }
    if (!stream_) fail("it is truncated, or cannot be read");
  }

  [[noreturn]] void fail(const std::string& cause) const { fail_file(reader_, path_, cause); }

 private:
  const char* reader_;
  std::filesystem::path path_;
  std::uint64_t size_ = 0;
  std::ifstream stream_;
};

/// An element type, by NumPy's letter for its kind. 'h' is ours, for bfloat16.
struct stored_type {
  char kind = 0;
  std::size_t bytes = 0;

  bool operator==(const stored_type&) const = default;
};

template <element T>
inline constexpr stored_type stored_type_of{std::same_as<T, bool>       ? 'b'
                                            : std::same_as<T, bfloat16> ? 'h'
                                            : floating<T>               ? 'f'
                                            : std::is_signed_v<T>       ? 'i'
                                                                        : 'u',
                                            sizeof(T)};

/// Calls use(T{}) with the type that is stored so, and says whether there is one.
template <class Use>
bool with_stored_type(stored_type type, const Use& use) {
  const auto among = [&]<class... T>(T... zeros) {
    return ((type == stored_type_of<T> && (use(zeros), true)) || ...);
  };
  return among(float{}, double{}, half{}, bfloat16{}, bool{}, std::int8_t{}, std::int16_t{},
               int32_t{}, int64_t{}, std::uint8_t{}, std::uint16_t{}, std::uint32_t{},
               std::uint64_t{});
}

struct stored_array {
  std::string label;  ///< what messages call it
  std::string type_name;
  stored_type type;
  std::vector<int64_t> shape;
  std::uint64_t offset = 0;
  bool is_big_endian = false;
  bool is_column_major = false;

  text_part shape_text() const { return {shape.data(), static_cast<int>(shape.size())}; }

  /// The bytes that it takes, or more than any file has.
  std::uint64_t bytes() const {
    if (std::ranges::count(shape, 0) > 0) return 0;
    std::uint64_t total = type.bytes;
    for (const int64_t extent : shape) {
      if (__builtin_mul_overflow(total, extent, &total)) return highest<std::uint64_t>;
    }
    return total;
  }
};

/// Converts the stored elements, a piece at a time. An integer must keep its value.
template <class Stored, class T, int Rank>
void read_converted(binary_file& file, const stored_array& array, const view<T, Rank>& in_order) {
  // A stored bool may be any byte.
  using raw = std::conditional_t<std::same_as<Stored, bool>, std::uint8_t, Stored>;
  const bool is_dense = is_row_major(in_order);
  std::vector<raw> piece(to_unsigned(std::min<int64_t>(in_order.size(), 1 << 16)));
  for (int64_t done = 0; done < in_order.size(); done += std::ssize(piece)) {
    piece.resize(std::min<std::size_t>(piece.size(), to_unsigned(in_order.size() - done)));
    file.read(array.offset + bytes_of<raw>(done), piece.data(), piece.size() * sizeof(raw));
    for (int64_t i = 0; i < std::ssize(piece); ++i) {
      raw& entry = piece[to_unsigned(i)];
      auto* const bytes = reinterpret_cast<std::byte*>(&entry);
      if (array.is_big_endian) std::reverse(bytes, bytes + sizeof(raw));
      const auto stored = convert<Stored>(entry);
      const T value = convert<T>(stored);
      if (!floating<T> &&
          (convert<Stored>(value) != stored || convert<double>(value) != convert<double>(stored)))
        file.fail(join(array.label, " holds ", convert<double>(stored),
                       ", which the type that was asked for cannot"));
      (is_dense ? in_order.data()[done + i] : in_order[unravel(done + i, in_order.shape())]) =
          value;
    }
  }
}

/// Nothing is allocated until the file is seen to hold the whole array.
template <element T, int Rank>
tensor<T, Rank> read_array(binary_file& file, const stored_array& array) {
  if (!with_stored_type(array.type, [](auto) {}))
    file.fail(join(array.label, " has the type ", array.type_name, ", which is not read"));
  if (array.shape.size() != Rank)
    file.fail(
        join(array.label, " has the shape ", array.shape_text(), ", and not ", Rank, " axes"));
  if (array.offset > file.size() || array.bytes() > file.size() - array.offset)
    file.fail(join("it is truncated within ", array.label, ", of shape ", array.shape_text()));
  dims<Rank> shape, reversed;
  std::ranges::copy(array.shape, shape.data());
  check_shape("load", array.label, shape);
  tensor<T, Rank> values(allocate_host(bytes_of<T>(product(shape))), shape);
  if (array.type == stored_type_of<T> && !array.is_big_endian && !array.is_column_major &&
      !std::same_as<T, bool>) {
    file.read(array.offset, values.data(), array.bytes());
    return values;
  }
  for (int axis = 0; axis < Rank; ++axis) reversed[axis] = Rank - 1 - axis;
  const auto in_order = array.is_column_major ? values.permute(reversed) : values.view();
  with_stored_type(array.type,
                   [&]<class Stored>(Stored) { read_converted<Stored>(file, array, in_order); });
  return values;
}

}  // namespace strida::detail
