#pragma once

// Points in NumPy's .npy files: a plain array with an axis for the fields, or a structured array
// with named ones. The library reads the header, all but a structured type, which no tensor has.

#include <algorithm>
#include <cstdint>
#include <strida/io/npy.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "records.hpp"

namespace example::scans {

/// Reads a structured type, such as [('x', '<f4'), ('', '|V4'), ('normal', '>f8', (3,))].
class npy_fields {
 public:
  explicit npy_fields(std::string_view text) : rest_(text) {}

  std::vector<field> read() {
    std::vector<field> fields;
    for (expect("["); !take("]"); take(",")) {
      expect("(");
      field each;
      const bool has_title = take("(");
      if (has_title) quoted(), expect(",");
      each.name = quoted();
      if (has_title) expect(")");
      expect(",");
      if (take("["))
        refuse("its field ", excerpt(each.name), " has fields of its own, which are not read");
      read_type(quoted(), each);
      if (take(",") && take("(")) {
        for (; !take(")"); take("L"), take(",")) each.count = times(each.count, number(rest_));
      }
      expect(")");
      fields.push_back(each);
    }
    return fields;
  }

  std::string_view rest() const { return rest_; }

 private:
  [[noreturn]] static void fail() { refuse("its header's list of fields is damaged"); }

  bool take(std::string_view token) {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) fail();
  }

  std::string_view quoted() {
    take("u");  // as Python 2 wrote it
    const char quote = take("\"") ? '"' : (expect("'"), '\'');
    const std::size_t length = rest_.find(quote);
    if (length == std::string_view::npos) fail();
    const std::string_view text = rest_.substr(0, length);
    rest_.remove_prefix(length + 1);
    return text;
  }

  static std::size_t number(std::string_view& text) {
    std::size_t value = 0;
    const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
    if (parsed.ec != std::errc{}) fail();
    text.remove_prefix(static_cast<std::size_t>(parsed.ptr - text.data()));
    return value;
  }

  /// An order of bytes, a letter and a size, which for Unicode text counts units of four bytes.
  static void read_type(std::string_view name, field& each) {
    if (name.starts_with("|O"))
      refuse("its field ", excerpt(each.name), " holds Python objects, which are not read");
    if (name.size() < 3) fail();
    each.is_big_endian = name[0] == '>';
    each.type.kind = name[1];
    name.remove_prefix(2);
    each.type.bytes = times(number(name), each.type.kind == 'U' ? 4 : 1);
  }

  std::string_view rest_;
};

/// Describes the array, and gives its fields if it is structured.
inline std::vector<field> read_npy_header(const source& file, strida::detail::stored_array& array) {
  strida::detail::binary_file stored("load_npy", file.path());
  // NumPy sorts the header's keys, so the type comes first.
  constexpr std::string_view structured = "{'descr': [";
  const std::string_view head = file.head();
  const std::size_t start = head.size() > 6 && head[6] == 1 ? 10 : 12;
  if (!head.starts_with(strida::detail::npy_signature) || head.find(structured) != start) {
    array = strida::detail::describe_npy(stored);
    return {};
  }
  const auto length = static_cast<std::size_t>(number_at(&head[8], {'u', start - 8}, false));
  if (length < structured.size() || length > head.size() - start)
    refuse("it is truncated within its header, or that is longer than a megabyte");
  npy_fields list(head.substr(start, length).substr(structured.size() - 1));
  std::vector<field> fields = list.read();
  const std::string without_list = join("{'descr': 'structured'", list.rest());
  strida::detail::npy_header(stored, without_list).describe(array);
  array.offset = start + length;
  return fields;
}

/// The axis of a plain array that runs through a point's fields. The bounds keep a depth image or a
/// range image from passing for points.
inline std::size_t fields_axis(const strida::detail::stored_array& array) {
  const std::vector<std::int64_t>& shape = array.shape;
  if (shape.size() >= 2) {
    const std::size_t last = shape.size() - 1;
    const std::int64_t rows = shape[last - 1], columns = shape[last];
    const bool may_be_transposed = rows >= 3 && rows <= 8 && columns > 16;
    if (!may_be_transposed && columns >= 3 && columns <= 64) return last;
    const bool is_matrix = std::count(shape.begin(), shape.end() - 2, 1) == std::ssize(shape) - 2;
    if (may_be_transposed && is_matrix && columns > 64) return last - 1;
  }
  refuse("its shape ", array.shape_text(), " does not tell points from fields; save an array of ",
         "shape (points, 4), with x, y, z and intensity, or (points, 3)");
}

/// Puts points that were stored with the first axis running fastest in NumPy's usual order.
inline void undo_fortran_order(const std::vector<std::int64_t>& shape, cloud& result) {
  std::vector<std::size_t> extents;
  for (const std::int64_t extent : shape) {
    if (extent > 1) extents.push_back(static_cast<std::size_t>(extent));
  }
  if (extents.size() < 2) return;
  const auto stored = result.points;
  for (std::size_t i = 0; i < stored.size(); ++i) {
    std::size_t place = 0, rest = i;
    for (const std::size_t extent : extents) place = place * extent + rest % extent, rest /= extent;
    result.points[place] = stored[i];
  }
}

inline cloud read_npy(source& file) {
  strida::detail::stored_array array;
  table rows{"point", 1, read_npy_header(file, array)};
  cloud result{{}, join("a NumPy array of shape ", array.shape_text())};
  const bool is_structured = !rows.fields.empty();
  bool is_planar = false;  // Then all of one field comes before the next.
  if (is_structured) {
    result.description += choose_fields(rows.fields);
  } else {
    if (!is_number(array.type))
      refuse("its elements have the type ", excerpt(array.type_name), ", which is not read");
    const std::size_t axis = fields_axis(array);
    const bool is_last = axis + 1 == array.shape.size();
    is_planar = is_last == array.is_column_major;
    rows.fields.resize(static_cast<std::size_t>(array.shape[axis]),
                       {"", array.type, 1, array.is_big_endian});
    for (std::size_t i = 0; i < 4 && i < rows.fields.size(); ++i) rows.fields[i].slot = i;
    array.shape[axis] = 1;
    result.description += join(", whose first ", is_last ? "columns" : "rows", " are x, y",
                               rows.fields.size() > 3 ? ", z and intensity" : " and z");
  }
  for (const std::int64_t extent : array.shape)
    rows.records = times(rows.records, static_cast<std::size_t>(extent));

  const std::string body = file.body(array.offset, rows.records, rows.least_bytes());
  std::string_view bytes = body;
  expect_end(bytes.substr(rows.least_bytes()));
  if (is_planar) {
    result.points.resize(rows.records);
    for (const field& each : rows.fields) {
      read_column(bytes.data(), each.type.bytes, each, result);
      bytes.remove_prefix(each.type.bytes * rows.records);
    }
  } else {
    read_binary(rows, bytes, result);
  }
  if (array.is_column_major) undo_fortran_order(array.shape, result);
  return result;
}

}  // namespace example::scans
