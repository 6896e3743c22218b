#pragma once

// PCL's .pcd files. The header lists the fields' names, sizes, types and counts, and DATA then says
// whether the points follow as text, as binary records, or compressed with one field after another.

#ifdef EXAMPLE_WITH_LZF
#include <lzf.h>
#endif

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "records.hpp"

namespace example::scans {

/// Reads up to the word DATA. Old files may give only FIELDS and POINTS, which means floats.
inline table read_pcd_header(header_lines& header) {
  table rows{"point"};
  std::optional<std::size_t> width, height, points;
  for (std::string key; (key = header.next_keyword()) != "data";) {
    if (key.starts_with('#') || key == "version" || key == "viewpoint") continue;
    const std::vector<std::string_view> words = header.remaining_words();
    if ((key == "fields" || key == "columns") && rows.fields.empty()) {
      for (const std::string_view name : words)
        rows.fields.push_back({std::string(name), {'f', 4}});
    } else if (key == "size" || key == "type" || key == "count") {
      if (words.size() != rows.fields.size())
        header.refuse_line("should have a value for each of ", rows.fields.size(), " FIELDS");
      for (std::size_t i = 0; i < words.size(); ++i) {
        field& each = rows.fields[i];
        if (key != "type") {
          (key == "size" ? each.type.bytes : each.count) = header.count_in(words[i]);
        } else if (words[i].size() == 1 && words[i].find_first_of("FIUBfiub") == 0) {
          each.type.kind = lower_case(words[i])[0];
        } else {
          header.refuse_line("has the unknown type ", excerpt(words[i]));
        }
      }
    } else if ((key == "width" || key == "height" || key == "points") && words.size() == 1) {
      (key == "width" ? width : key == "height" ? height : points) = header.count_in(words[0]);
    } else {
      header.refuse_line("does not belong in the header of a PCD file");
    }
  }
  if (!points && !width) refuse("its header has neither POINTS nor WIDTH");
  const std::size_t grid = times(width.value_or(0), height.value_or(1));
  rows.records = points.value_or(grid);
  if (width && times(rows.records, 1) != grid) {
    refuse("its header has ", rows.records, " POINTS, but a WIDTH of ", *width, " and a HEIGHT of ",
           height.value_or(1));
  }
  return rows;
}

/// Whether `packed` gives exactly `bytes`.
inline bool decompress([[maybe_unused]] std::string_view packed, [[maybe_unused]] char* to,
                       [[maybe_unused]] std::size_t bytes) {
#ifdef EXAMPLE_WITH_LZF
  return lzf_decompress(packed.data(), static_cast<unsigned>(packed.size()), to,
                        static_cast<unsigned>(bytes)) == bytes;
#else
  refuse("it is compressed, and this program was built without liblzf; install that (liblzf-dev) ",
         "and build again, or save the cloud as binary");
#endif
}

/// The block follows its own length, and the length that it has when it is decompressed.
inline void read_compressed(source& file, std::size_t offset, table rows, cloud& result) {
  constexpr std::size_t greatest_ratio = 88;  // LZF's longest match is 264 bytes, and takes 3
  std::uint32_t lengths[2] = {};
  file.read(offset, lengths, sizeof lengths);
  const std::size_t packed = lengths[0], unpacked = lengths[1];
  // PCL leaves the padding out of the block, and pypcd keeps it.
  if (unpacked != rows.least_bytes())
    std::erase_if(rows.fields, [](const field& each) { return each.name == "_"; });
  if (unpacked != rows.least_bytes()) {
    refuse("its compressed block claims to hold ", unpacked, " bytes, but its ", rows.records,
           " points take ", rows.least_bytes());
  }
  if (unpacked > greatest_ratio * packed)
    refuse("its compressed block of ", packed, " bytes cannot hold the ", unpacked,
           " that it claims");
  if (unpacked > most_bytes) refuse("it holds ", unpacked, " bytes, and the limit is 2 GiB");
  const std::string body = file.body(offset + sizeof lengths, rows.records, packed);
  expect_end(std::string_view(body).substr(packed));
  if (unpacked == 0) return;

  // Left unwritten, it takes memory only as far as the block proves to reach.
  const std::unique_ptr<char[]> planes(new char[unpacked]);
  if (!decompress({body.data(), packed}, planes.get(), unpacked))
    refuse("its compressed block is damaged");
  result.points.resize(rows.records);
  const char* plane = planes.get();
  for (const field& each : rows.fields) {
    read_column(plane, each.type.bytes, each, result);
    plane += each.least_bytes() * rows.records;
  }
}

inline cloud read_pcd(source& file) {
  header_lines header(file, "DATA");
  table rows = read_pcd_header(header);
  const std::string data = lower_case(header.next_word());
  if (data != "ascii" && data != "binary" && data != "binary_compressed")
    header.refuse_line("should say ascii, binary or binary_compressed");
  cloud result{{}, join("a PCD file (", data, ")", choose_fields(rows.fields))};
  if (data == "binary_compressed") {
    read_compressed(file, header.offset(), rows, result);
  } else {
    read_tables(file, header, {rows}, rows.records, data == "ascii", result);
  }
  return result;
}

}  // namespace example::scans
