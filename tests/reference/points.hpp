#pragma once

// Searches by brute force. The tests' coordinates have so few bits that distances are exact.

#include <algorithm>
#include <cmath>

#include "array.hpp"

namespace reference {

/// Rows `first` up to `end` of an array whose last axis holds a point's coordinates.
struct cloud {
  const array& all;
  index first;
  index end;

  const double* operator[](index row) const { return &all.values[all.shape.back() * row]; }

  double squared_distance(index row, const double* to) const {
    double sum = 0;
    for (const double *from = (*this)[row], *last = from + all.shape.back(); from < last;
         ++from, ++to)
      sum += (*from - *to) * (*from - *to);
    return sum;
  }
};

/// With `by_distance`, a point is its distances to the cloud's points. `start` counts in the cloud.
inline std::vector<index> farthest_rows(const cloud& points, index count, index start = 0,
                                        bool by_distance = false) {
  std::vector<double> distances;
  for (index row = points.first; row < points.end; ++row)
    distances.push_back(by_distance || points.squared_distance(row, points[row]) == 0 ? INFINITY
                                                                                      : -INFINITY);
  std::vector<index> rows;
  if (std::ranges::count(distances, INFINITY) == 0) return rows;
  while (std::ssize(rows) < count) {
    const bool starts = rows.empty() && distances[start] > 0;
    const index chosen =
        points.first + (starts ? start : std::ranges::max_element(distances) - distances.begin());
    rows.push_back(chosen);
    for (index i = 0; i < std::ssize(distances); ++i) {
      distances[i] = std::fmin(
          distances[i], by_distance ? points[chosen][i]
                                    : points.squared_distance(points.first + i, points[chosen]));
    }
  }
  return rows;
}

inline std::vector<index> nearest_rows(const cloud& points, const double* query, index k) {
  std::vector<std::pair<double, index>> found;
  for (index row = points.first; row < points.end; ++row) {
    if (const double distance = points.squared_distance(row, query); distance < INFINITY)
      found.emplace_back(distance, row);
  }
  std::vector<index> rows(std::min<index>(k, std::ssize(found)));
  std::partial_sort(found.begin(), found.begin() + std::ssize(rows), found.end());
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = found[i].second;
  return rows;
}

inline std::vector<index> rows_in_ball(const cloud& points, const double* centre, index count,
                                       double inner, double outer) {
  std::vector<index> rows;
  for (index row = points.first; row < points.end && std::ssize(rows) < count; ++row) {
    const double distance = points.squared_distance(row, centre);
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
