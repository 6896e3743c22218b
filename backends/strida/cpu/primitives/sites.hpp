#pragma once

// What the builders of sorted sets of sites share.

#include <strida/cpu/primitives/sort.hpp>
#include <strida/ops/sparse/sparse_sites.hpp>
#include <utility>

namespace strida::detail::STRIDA_CPU {

/// Stores sites that are known by their keys.
class keyed_site_writer {
 public:
  explicit keyed_site_writer(const site_writer& sites) : sites_(sites) {
    for (int axis = 1; axis < 4; ++axis)
      inverse_[axis] = 1 / static_cast<double>(sites.shape[axis]);
  }

  void write(int64_t row, int64_t key) const { write(row, row, key); }

  void write(int64_t place, int64_t row, int64_t key) const {
    if (key < exact_keys) return sites_.write(place, row, site_of(key), key);
    sites_.write(place, row, unravel(key, sites_.shape), key);
  }

 private:
  /// Below this, a product in double is too close to the quotient to cross a whole number.
  static constexpr int64_t exact_keys = int64_t{1} << 48;

  STRIDA_INLINE dims<4> site_of(int64_t key) const {
    dims<4> site;
    STRIDA_UNROLL
    for (int axis = 3; axis > 0; --axis) {
      const auto rest = static_cast<int64_t>((static_cast<double>(key) + 0.5) * inverse_[axis]);
      site[axis] = std::exchange(key, rest) - rest * sites_.shape[axis];
    }
    site[0] = key;
    return site;
  }

  site_writer sites_;
  double inverse_[4] = {};
};

struct keyed_row {
  int64_t key;
  int32_t row;
  int32_t pair;  // in a kernel map, the pair's place in `outputs_of`
};

}  // namespace strida::detail::STRIDA_CPU
