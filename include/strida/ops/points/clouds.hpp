#pragma once

// Batches of point clouds: (B, N, D), or stacked as (N, D) with a count for each.

#include <strida/core/search.hpp>
#include <strida/expr/arithmetic.hpp>
#include <strida/expr/flatten.hpp>
#include <strida/expr/operator.hpp>
#include <strida/ops/checks.hpp>
#include <utility>

namespace strida {
namespace detail {

template <class Points, class Counts>
struct stacked_clouds {
  Points points;
  Counts counts;
};

template <class T>
inline constexpr bool is_stacked = false;
template <class Points, class Counts>
inline constexpr bool is_stacked<stacked_clouds<Points, Counts>> = true;

template <class T>
concept cloud_batch = expression<T> || is_stacked<std::remove_cvref_t<T>>;

/// As a `width`, allows any number of coordinates but 0.
inline constexpr int64_t any_width = 0;

template <int Rank, class Points>
auto checked_points(const char* operation, const char* argument, Points&& points,
                    int64_t width = 3) {
  static_assert(rank_of<Points> == Rank && floating<value_t<Points>>,
                "strida: points must be floating, and (B, N, D), or (N, D) if stacked");
  auto node = to_node_of_rank<Rank>(std::forward<Points>(points));
  const char* const start = Rank == 3 ? "shape (B, N, " : "shape (N, ";
  if (width == any_width && node.shape()[Rank - 1] == 0)
    fail(operation, argument, join(start, "D) with D > 0"), node.shape());
  if (width != any_width && node.shape()[Rank - 1] != width)
    fail(operation, argument, join(start, width, ")"), node.shape());
  check_shape(operation, argument, leading<Rank - 1>(node.shape()), highest<int32_t>);
  return node;
}

/// A schedule makes its own dense copy of an expression.
struct point_search : operator_base<schedule::tuned> {
  static constexpr bool fuses(int) { return true; }
};

/// Dense coordinates in a context's memory, and where each cloud lies in them.
template <class Real>
struct cloud_list {
  const Real* xyz;
  int64_t count;
  int64_t rows;
  int64_t width;         // a point's coordinates
  const int32_t* begin;  // of stacked clouds; null if they are of one size

  STRIDA_HOST_DEVICE int64_t first(int64_t cloud) const {
    return begin != nullptr ? begin[cloud] : cloud * (rows / count);
  }
  STRIDA_HOST_DEVICE int64_t size(int64_t cloud) const { return first(cloud + 1) - first(cloud); }

  STRIDA_HOST_DEVICE const Real* point(int64_t row) const { return xyz + row * width; }
  STRIDA_HOST_DEVICE bool has_finite(int64_t row) const {
    bool finite = true;
    for (int64_t axis = 0; axis < width; ++axis) finite = finite && is_finite(point(row)[axis]);
    return finite;
  }
  STRIDA_HOST_DEVICE int64_t cloud_of(int64_t row) const {
    return first_where(count, [&](int64_t cloud) { return first(cloud + 1) > row; });
  }

  /// Stacked clouds' points are named by their rows, and others within their cloud.
  STRIDA_HOST_DEVICE int32_t first_index(int64_t cloud) const {
    return begin != nullptr ? begin[cloud] : 0;
  }
};

/// Writes `begin`, and says whether the counts are right. If not, it still lies within the rows.
STRIDA_HOST_DEVICE inline bool add_up_counts(const int64_t* counts, int64_t count, int64_t rows,
                                             int32_t* begin) {
  bool fits = true;
  int64_t total = begin[0] = 0;
  for (int64_t cloud = 0; cloud < count; ++cloud) {
    fits = fits && counts[cloud] >= 0 && counts[cloud] <= rows - total;
    total += fits ? counts[cloud] : 0;
    begin[cloud + 1] = static_cast<int32_t>(cloud + 1 < count ? total : rows);
  }
  return fits && total == rows;
}

[[noreturn]] inline void fail_counts(const char* operation, int64_t rows) {
  fail(operation, "counts", join("sizes that add up to the ", rows, " rows"), "others");
}

/// A backend provides stack_offsets(context, operation, counts, clouds, rows).
template <class Real, class Context, class Points>
cloud_list<Real> list_clouds(Context& context, const char*, Points& points) {
  const dims<3> shape = points.shape();
  return {dense_values<Real>(context, points), shape[0], shape[0] * shape[1], shape[2], nullptr};
}

template <class Real, class Context, class Points, class Counts>
cloud_list<Real> list_clouds(Context& context, const char* operation, Points& points,
                             Counts& counts) {
  const int64_t count = counts.shape()[0];
  const int64_t rows = points.shape()[0];
  return {dense_values<Real>(context, points), count, rows, points.shape()[1],
          stack_offsets(context, operation, dense_values<int64_t>(context, counts), count, rows)};
}

namespace formula {
#include <strida/ops/points/distance.inl>
}

}  // namespace detail

/// Clouds of different sizes, which the searches take in place of a batch. `points` (N, D) holds
/// them in turn, and `counts` (B) has their sizes, which must add up to N.
template <detail::expression Points, detail::expression Counts>
auto stacked(Points&& points, Counts&& counts) {
  static_assert(detail::rank_of<Counts> == 1 && detail::holds_indices<Counts>,
                "strida::stacked: the counts must be a list of int32_t or int64_t");
  auto rows = detail::checked_points<2>("stacked", "points", std::forward<Points>(points),
                                        detail::any_width);
  auto sizes = detail::to_node_of_rank<1>(std::forward<Counts>(counts));
  detail::check_shape("stacked", "counts", sizes.shape(), detail::highest<std::int32_t>);
  if (sizes.shape()[0] == 0 && rows.shape()[0] > 0) detail::fail_counts("stacked", rows.shape()[0]);
  return detail::stacked_clouds<decltype(rows), decltype(sizes)>{rows, sizes};
}

}  // namespace strida
