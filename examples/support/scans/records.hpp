#pragma once

// What the formats share: tables of records with named fields, from which x, y, z and an intensity
// are picked. Each format's own header says only how its tables are described.

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <strida/io/stored_array.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "source.hpp"

namespace example::scans {

using strida::detail::stored_type;

struct cloud {
  std::vector<std::array<double, 4>> points;  ///< x, y, z and intensity
  std::string description;                    ///< what the file was read as
};

struct field {
  std::string name;
  stored_type type;
  std::size_t count = 1;
  bool is_big_endian = false;
  std::optional<stored_type> length_type = {};  ///< a list begins with its own count
  std::optional<std::size_t> slot = {};         ///< its place in a point, if it has one

  std::size_t least_bytes() const {
    return length_type ? length_type->bytes : times(type.bytes, count);
  }
};

struct table {
  std::string name;  ///< of one record, for messages
  std::size_t records = 0;
  std::vector<field> fields = {};

  /// A value in text takes a digit and a separator, but for the very last.
  std::size_t least_bytes(bool is_text = false) const {
    std::size_t bytes = 0;
    for (const field& each : fields) bytes += is_text ? times(2, each.count) : each.least_bytes();
    return times(bytes, records) - (is_text && bytes > 0 && records > 0 ? 1 : 0);
  }
};

inline bool is_number(stored_type type) {
  return type.kind != 'b' && strida::detail::with_stored_type(type, [](auto) {});
}

inline double number_at(const char* bytes, stored_type type, bool is_big_endian) {
  double number = 0;
  strida::detail::with_stored_type(type, [&](auto value) {
    std::array<char, sizeof value> ordered;
    std::memcpy(ordered.data(), bytes, sizeof value);
    if (is_big_endian) std::reverse(ordered.begin(), ordered.end());
    std::memcpy(static_cast<void*>(&value), ordered.data(), sizeof value);
    number = strida::detail::convert<double>(value);
  });
  return number;
}

/// Fills one slot of every point from numbers that lie `step` bytes apart.
inline void read_column(const char* first, std::size_t step, const field& column, cloud& result) {
  for (std::size_t i = 0; i < result.points.size() && column.slot; ++i)
    result.points[i][*column.slot] = number_at(first + i * step, column.type, column.is_big_endian);
}

/// Gives a slot to each field that a point needs, and says which is the intensity.
inline std::string choose_fields(std::vector<field>& fields) {
  std::erase_if(fields, [](const field& each) { return each.least_bytes() == 0; });
  const auto choose = [&](std::size_t slot, const std::string& wanted) {
    field* found = nullptr;
    for (field& each : fields) {
      const std::string name = lower_case(each.name);
      // CloudCompare puts this before the name of every field but the coordinates.
      if (name != wanted && (slot < 3 || name != "scalar_" + wanted)) continue;
      if (each.count != 1 || each.length_type || !is_number(each.type)) continue;
      if (found != nullptr && slot < 3) refuse("it has two fields named ", wanted);
      if (found == nullptr) found = &each;
    }
    if (found != nullptr) found->slot = slot;
    return found;
  };
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::string name(1, "xyz"[axis]);
    if (choose(axis, name) != nullptr) continue;
    std::string names;
    for (const field& each : fields) names += (names.empty() ? "" : " ") + each.name;
    refuse("it has no field ", name, " of one number; its fields are ", excerpt(names, 200));
  }
  for (const char* const name :
       {"intensity", "intensities", "i", "reflectance", "reflectivity", "remission", "signal"}) {
    if (const field* const found = choose(3, name))
      return join(", with the intensity from its field ", excerpt(found->name));
  }
  return ", with no intensity";
}

/// Takes a table from the start of `bytes`, and adds its points, if it has any, to `result`.
inline void read_binary(const table& rows, std::string_view& bytes, cloud& result) {
  for (std::size_t record = 0; record < rows.records && !rows.fields.empty(); ++record) {
    const auto take = [&](std::size_t count) {
      if (count > bytes.size())
        refuse("it is truncated within ", rows.name, " ", record + 1, " of ", rows.records);
      const char* const start = bytes.data();
      bytes.remove_prefix(count);
      return start;
    };
    std::optional<std::array<double, 4>> point;
    for (const field& each : rows.fields) {
      const char* const start = take(each.least_bytes());
      if (each.length_type) {
        const double length = number_at(start, *each.length_type, each.is_big_endian);
        if (length < 0) refuse(rows.name, " ", record + 1, " has a list of negative length");
        take(times(static_cast<std::size_t>(length), each.type.bytes));
      } else if (each.slot) {
        (point ? *point : point.emplace())[*each.slot] =
            number_at(start, each.type, each.is_big_endian);
      }
    }
    if (point) result.points.push_back(*point);
  }
}

/// The same for text, which has a line for each record.
inline void read_text(const table& rows, text_lines& lines, cloud& result) {
  for (std::size_t record = 0; record < rows.records && !rows.fields.empty(); ++record) {
    if (!lines.next_line())
      refuse("it is truncated before ", rows.name, " ", record + 1, " of ", rows.records);
    const auto take = [&] {
      const std::string_view word = lines.next_word();
      if (word.empty()) lines.refuse_line("has fewer values than the header gives a ", rows.name);
      return word;
    };
    std::optional<std::array<double, 4>> point;
    for (const field& each : rows.fields) {
      for (std::size_t n = each.length_type ? lines.count_in(take()) : each.count; n > 0; --n) {
        const std::string_view word = take();
        if (each.slot) (point ? *point : point.emplace())[*each.slot] = lines.real_in(word);
      }
    }
    if (!lines.next_word().empty())
      lines.refuse_line("has more values than the header gives a ", rows.name);
    if (point) result.points.push_back(*point);
  }
}

/// Reads the tables that fill the file after its header. One of them has the `points`.
inline void read_tables(source& file, const header_lines& header, const std::vector<table>& tables,
                        std::size_t points, bool is_text, cloud& result) {
  std::size_t least_bytes = 0;
  for (const table& rows : tables) least_bytes += rows.least_bytes(is_text);
  const std::string body = file.body(header.offset(), points, least_bytes);
  if (is_text) {
    text_lines lines(body, header.number());
    for (const table& rows : tables) read_text(rows, lines, result);
    expect_end(lines.rest());
  } else {
    std::string_view bytes = body;
    for (const table& rows : tables) read_binary(rows, bytes, result);
    expect_end(bytes);
  }
}

}  // namespace example::scans
