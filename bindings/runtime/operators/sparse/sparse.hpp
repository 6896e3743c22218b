#pragma once

// What the records of the sparse operators share.

#include <cstdint>

#include "runtime/operators/groups/lists.hpp"

namespace strida::runtime::sparse {

using namespace list_records;

inline option per_spatial_axis(const char* name, std::int64_t least) {
  return list_option(name, 3, least);
}

/// The size, stride, padding and dilation of a window, with the defaults of its C++ `Options`.
template <class Options>
struct window_rules {
  option kernel = per_spatial_axis("kernel", 1);
  option stride = with_default_stride(per_spatial_axis("stride", 1), Options{}.stride);
  option padding = with_default(per_spatial_axis("padding", 0), Options{}.padding);
  option dilation = with_default(per_spatial_axis("dilation", 1), Options{}.dilation);
};

/// The number of a map's pairs, or of its outputs. Each tap gives a site at most one of each.
inline length up_to_one_per_tap(const arguments& given) {
  const std::vector<length>& kernel = given.integers("kernel");
  return given.unknown_length({given.shape("sites")[0], kernel[0], kernel[1], kernel[2]});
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
