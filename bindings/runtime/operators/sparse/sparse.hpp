#pragma once

// What the records of the sparse operators share.

#include <cstdint>

#include "runtime/passes.hpp"

namespace strida::runtime::sparse {

inline constexpr type_list<std::int32_t, std::int64_t> coordinate_types;
inline constexpr element_type index_type = type_of<std::int32_t>;

/// (N, D, H, W).
inline option grid_option() {
  return {.name = "grid", .kind = option::form::integers, .least = 0, .count = 4, .computed = true};
}

inline option per_spatial_axis(const char* name, std::int64_t least) {
  return {.name = name, .kind = option::form::integers, .least = least, .count = 3};
}

/// The input "sites", on the option "grid". A GPU reports bad ones at the next `synchronize`.
inline sparse_sites<space> given_sites(const arguments& given, executor& ex) {
  sparse_sites<space> sites;
  coordinate_types.dispatch(given.input("sites").type, [&]<class T>(T) {
    sites = make_sites(ex, read<T, 2>(given, "sites"), given.sizes<4>("grid"));
  });
  return sites;
}

inline void store_grid(forward_pass& pass, int result, const dims<4>& grid) {
  const auto copy = copy_to(pass.start(), make_view(grid.data(), {4}));
  pass.store(result, copy.view());
}

}  // namespace strida::runtime::sparse
