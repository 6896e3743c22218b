#pragma once

// .ply files. The header lists elements, such as vertices and faces, and the properties of each.
// Their records follow in that order, as text or as binary. Only the vertices are kept.

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "records.hpp"

namespace example::scans {

inline stored_type read_ply_type(const header_lines& header, std::string_view word) {
  struct named_type {
    std::string_view old_name, sized_name;
    stored_type type;
  };
  constexpr named_type types[] = {
      {"char", "int8", {'i', 1}},     {"uchar", "uint8", {'u', 1}},   {"short", "int16", {'i', 2}},
      {"ushort", "uint16", {'u', 2}}, {"int", "int32", {'i', 4}},     {"uint", "uint32", {'u', 4}},
      {"int64", "int64", {'i', 8}},   {"uint64", "uint64", {'u', 8}}, {"half", "float16", {'f', 2}},
      {"float", "float32", {'f', 4}}, {"double", "float64", {'f', 8}}};
  const std::string name = lower_case(word);
  for (const named_type& each : types) {
    if (name == each.old_name || name == each.sized_name) return each.type;
  }
  header.refuse_line("has the unknown type ", excerpt(word));
}

/// The rest of "property TYPE NAME", or of "property list TYPE TYPE NAME".
inline field read_ply_property(header_lines& header) {
  field property;
  std::string_view word = header.next_word();
  if (lower_case(word) == "list") {
    property.length_type = read_ply_type(header, header.next_word());
    if (property.length_type->kind == 'f' || property.length_type->bytes > 4)
      header.refuse_line("should count its list with an integer of at most 32 bits");
    word = header.next_word();
  }
  property.type = read_ply_type(header, word);
  // Some programs write a name of several words.
  for (const std::string_view part : header.remaining_words())
    property.name += join(property.name.empty() ? "" : " ", part);
  return property;
}

inline cloud read_ply(source& file) {
  header_lines header(file, "end_header");
  if (header.next_keyword() != "ply") header.refuse_line("is not the start of a PLY file");
  std::string format;
  std::vector<table> elements;
  for (std::string key; (key = header.next_keyword()) != "end_header";) {
    if (key == "format" && format.empty()) {
      format = lower_case(header.next_word());
      if (format != "ascii" && format != "binary_little_endian" && format != "binary_big_endian")
        header.refuse_line("should say ascii, binary_little_endian or binary_big_endian");
    } else if (key == "element" && !format.empty()) {
      const std::string name = excerpt(lower_case(header.next_word()));
      elements.push_back({name, header.count_in(header.next_word())});
    } else if (key == "property" && !elements.empty()) {
      elements.back().fields.push_back(read_ply_property(header));
      elements.back().fields.back().is_big_endian = format == "binary_big_endian";
    } else if (key != "comment" && key != "obj_info") {
      header.refuse_line("does not belong there in the header of a PLY file");
    }
  }
  const auto is_vertex = [](const table& element) { return element.name == excerpt("vertex"); };
  if (std::count_if(elements.begin(), elements.end(), is_vertex) != 1)
    refuse("its header should have one element named vertex");
  table& vertices = *std::find_if(elements.begin(), elements.end(), is_vertex);
  cloud result{{}, join("a PLY file (", format, ")", choose_fields(vertices.fields))};
  read_tables(file, header, elements, vertices.records, format == "ascii", result);
  return result;
}

}  // namespace example::scans
