#pragma once

// What the records that make lists, or take them, share.

#include <cstdint>

#include "runtime/passes.hpp"

namespace strida::runtime::list_records {

/// Of an index, or of coordinates.
inline constexpr type_list<std::int32_t, std::int64_t> key_types;
inline constexpr element_type index_type = type_of<std::int32_t>;

/// (N, D, H, W).
inline option grid_option() { return computed(list_option("grid", 4)); }

inline input list_input(const char* name) { return {name, {index_type}, {1}}; }

inline index_lists<space> given_lists(const arguments& given, const char* begin,
                                      const char* members) {
  return {read<std::int32_t, 1>(given, begin), read<std::int32_t, 1>(given, members)};
}

inline constexpr type_list<half, bfloat16, float, double, std::int64_t> value_types;

/// The inputs of a record that takes values, and the lists that segments.cpp makes.
inline std::vector<input> listed_values(dependence role) {
  return {{"values", data_types, {2}, role, 1}, list_input("begin"), list_input("members")};
}

inline index_lists<space> groups_of(const arguments& given) {
  return given_lists(given, "begin", "members");
}

inline std::vector<listing> rows_by_group() { return {{"begin", "members", rows_of_first_input}}; }

inline lengths reduced_shape(const arguments& given) {
  return detail::reduced_shape<lengths>(given.shape("values"), given.shape("begin"));
}

inline tensor_specs describe_rows(const arguments& given) {
  return {{given.input("values").type, reduced_shape(given)}};
}

/// The offsets are result `first`, and the members the next.
inline void store_lists(forward_pass& pass, int first, const index_lists<space>& lists) {
  pass.store(first, lists.begin);
  pass.store(first + 1, lists.members);
}

}  // namespace strida::runtime::list_records
