#pragma once

// What the builders of sorted sets of sites share.

#include <strida/cpu/primitives/sort.hpp>
#include <strida/ops/sparse/sparse_sites.hpp>
#include <utility>

namespace strida::detail::STRIDA_CPU {

/// Stores sites that arrive in ascending order of their keys.
class sorted_site_writer {
 public:
  explicit sorted_site_writer(const site_writer& sites) : sites_(sites) {}

  void write(int64_t row, int64_t key) { write(row, row, key); }

  void write(int64_t place, int64_t row, int64_t key) {
    // Most sites share a line with the one before, which saves the divisions.
    site_[3] += key - std::exchange(key_, key);
    if (site_[3] >= sites_.shape[3]) site_ = unravel(key, sites_.shape);
    sites_.write(place, row, site_, key);
  }

 private:
  site_writer sites_;
  int64_t key_ = 0;
  dims<4> site_;
};

struct keyed_row {
  int64_t key;
  int32_t row;
  int32_t pair;  // in a kernel map, the pair's place in `outputs_of`
};

}  // namespace strida::detail::STRIDA_CPU
