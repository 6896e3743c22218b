#pragma once

// What the records of the sparse operators share.

#include <cstdint>

#include "runtime/operators/groups/lists.hpp"

namespace strida::runtime::sparse {

using namespace list_records;

inline option per_spatial_axis(const char* name, std::int64_t least) {
  return list_option(name, 3, least);
}

/// The input "sites", on the option "grid". A GPU reports bad ones at the next `synchronize`.
inline sparse_sites<space> given_sites(const arguments& given, executor& ex,
                                       const site_options& options = {}) {
  sparse_sites<space> sites;
  key_types.dispatch(given.input("sites").type, [&]<class T>(T) {
    sites = make_sites(ex, read<T, 2>(given, "sites"), given.sizes<4>("grid"), options);
  });
  return sites;
}

inline void store_grid(forward_pass& pass, int result, const dims<4>& grid) {
  const auto copy = copy_to(pass.start(), make_view(grid.data(), {4}));
  pass.store(result, copy.view());
}

}  // namespace strida::runtime::sparse
