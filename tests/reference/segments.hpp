#pragma once

#include <cmath>

#include "array.hpp"

namespace reference {

enum class reduction { sum, mean, max, min };

struct segment_result {
  array out, d_values, positions;
};

/// `d_out` is (groups, C). A row whose index is out of range belongs to no group.
inline segment_result reduce_segments(const array& values, const array& groups, const array& d_out,
                                      reduction how) {
  const index rows = values.shape[0];
  segment_result result{array(d_out.shape), array(values.shape),
                        array(d_out.shape, static_cast<double>(rows))};
  std::vector<std::vector<index>> members(d_out.shape[0]);
  for (index row = 0; row < rows; ++row) {
    if (groups(row) >= 0 && groups(row) < static_cast<double>(members.size()))
      members[static_cast<index>(groups(row))].push_back(row);
  }
  const double sign = how == reduction::min ? -1 : 1;
  for_each_index({d_out.shape[0], d_out.shape[1], 1, 1}, [&](index group, index c, auto...) {
    const double divisor = how == reduction::mean ? static_cast<double>(members[group].size()) : 1;
    double best = -INFINITY;
    for (const index row : members[group]) {
      if (how < reduction::max) {
        result.out(group, c) += values(row, c) / divisor;
        result.d_values(row, c) = d_out(group, c) / divisor;
      } else if (sign * values(row, c) > best) {
        best = sign * values(row, c);
        result.out(group, c) = values(row, c);
        result.positions(group, c) = static_cast<double>(row);
      }
    }
    if (best > -INFINITY) result.d_values(result.positions(group, c), c) = d_out(group, c);
  });
  return result;
}

}  // namespace reference
