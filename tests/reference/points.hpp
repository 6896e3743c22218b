#pragma once

// Searches by brute force. The tests' coordinates have so few bits that distances are exact.

#include <algorithm>
#include <cmath>

#include "array.hpp"

namespace reference {

/// Rows `first` up to `end` of an array whose last axis is (x, y, z).
struct cloud {
  const array& all;
  index first;
  index end;

  const double* operator[](index row) const { return &all.values[3 * row]; }
};

inline double squared_distance(const double* a, const double* b) {
  return (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]) +
         (a[2] - b[2]) * (a[2] - b[2]);
}

inline std::vector<index> farthest_rows(const cloud& points, index count) {
  std::vector<double> distances;
  for (index row = points.first; row < points.end; ++row)
    distances.push_back(squared_distance(points[row], points[row]) == 0 ? INFINITY : 0);
  std::vector<index> rows;
  while (!distances.empty() && std::ssize(rows) < count) {
    const auto farthest = std::max_element(distances.begin(), distances.end());
    if (*farthest == 0 && rows.empty()) break;
    const index chosen = *farthest == 0 ? rows[0] : points.first + (farthest - distances.begin());
    rows.push_back(chosen);
    for (index row = points.first; row < points.end; ++row) {
      double& own = distances[row - points.first];
      own = std::fmin(own, squared_distance(points[row], points[chosen]));
    }
  }
  return rows;
}

inline std::vector<index> nearest_rows(const cloud& points, const double* query, index k) {
  std::vector<std::pair<double, index>> found;
  for (index row = points.first; row < points.end; ++row) {
    if (const double distance = squared_distance(points[row], query); distance < INFINITY)
      found.emplace_back(distance, row);
  }
  std::vector<index> rows(std::min(k, std::ssize(found)));
  std::partial_sort(found.begin(), found.begin() + std::ssize(rows), found.end());
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = found[i].second;
  return rows;
}

inline std::vector<index> rows_in_ball(const cloud& points, const double* centre, index count,
                                       double inner, double outer) {
  std::vector<index> rows;
  for (index row = points.first; row < points.end && std::ssize(rows) < count; ++row) {
    const double distance = squared_distance(points[row], centre);
    if (distance == 0 || (distance >= inner * inner && distance < outer * outer))
      rows.push_back(row);
  }
  if (!rows.empty()) rows.resize(count, index{rows[0]});
  return rows;
}

/// Appends `count` results: the rows less `base`, and then `none`.
inline void append_rows(array& to, const std::vector<index>& rows, index count, index base,
                        index none) {
  for (index i = 0; i < count; ++i)
    to.values.push_back(static_cast<double>(i < std::ssize(rows) ? rows[i] - base : none));
}

}  // namespace reference
