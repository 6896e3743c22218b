#pragma once

#include <cstdint>
#include <strida/expr/copy.hpp>
#include <strida/expr/logic.hpp>
#include <strida/expr/reductions.hpp>
#include <utility>
#include <vector>

namespace strida {

/// The options of `grid_cluster`. Each has a number for each coordinate.
struct grid_cluster_options {
  std::vector<double> size;        ///< of a cell
  std::vector<double> start = {};  ///< the grid's least corner
  std::vector<double> end = {};    ///< a point in its last cell
};

namespace detail {

template <class Real>
struct grid_cluster_op : operator_base<schedule::generic> {
  using real = int64_t;
  static constexpr const char* name = "grid_cluster";
  static constexpr int most_axes = 16;
  static constexpr bool fuses(int) { return true; }

  Real size[most_axes] = {};
  Real start[most_axes] = {};
  std::uint64_t stride[most_axes] = {};

  static void check_size(int64_t axes, const std::vector<double>& size) {
    if (axes < 1 || axes > most_axes)
      fail(name, "points", join("1 to ", most_axes, " coordinates"), axes);
    check_numbers("size", axes, size);
    for (const double each : size) {
      if (static_cast<Real>(each) <= 0) fail(name, "size", "positive numbers", each);
    }
  }

  grid_cluster_op(int64_t axes, const grid_cluster_options& options) {
    check_size(axes, options.size);
    check_numbers("start", axes, options.start);
    check_numbers("end", axes, options.end);
    constexpr std::uint64_t most_cells = std::uint64_t{1} << 63U;
    std::uint64_t cells = 1;
    for (int axis = 0; axis < axes; ++axis) {
      const auto given = to_unsigned(axis);
      size[axis] = static_cast<Real>(options.size[given]);
      start[axis] = static_cast<Real>(options.start[given]);
      stride[axis] = cells;
      const int64_t last = cell_of(static_cast<Real>(options.end[given]), axis);
      if (last < 0)
        fail(name, "end", join("at least the start, ", options.start[given]), options.end[given]);
      if (last == highest<int64_t> || static_cast<std::uint64_t>(last) >= most_cells / cells)
        fail(name, "size", "at most 2^63 cells", "more");
      cells *= static_cast<std::uint64_t>(last) + 1;
    }
  }

  STRIDA_HOST_DEVICE int64_t cell_of(Real x, int axis) const {
    return convert<int64_t>(std::trunc(formula::exact_quotient(x - start[axis], size[axis])));
  }

  /// The sum wraps around for a point far outside the grid.
  template <class Points>
  STRIDA_HOST_DEVICE int64_t forward(const dims<1>& at, const Points& points) const {
    std::uint64_t number = 0;
    STRIDA_UNROLL
    for (int axis = 0; axis < most_axes; ++axis) {
      if (axis >= points.extent(1)) break;
      const Real x = points(at[0], axis);
      if (!is_finite(x)) return -1;
      number += static_cast<std::uint64_t>(cell_of(x, axis)) * stride[axis];
    }
    return static_cast<int64_t>(number);
  }

 private:
  static void check_numbers(const char* argument, int64_t axes,
                            const std::vector<double>& numbers) {
    if (std::ssize(numbers) != axes)
      fail(name, argument, join(axes, " numbers, one for each coordinate"), std::ssize(numbers));
    for (const double each : numbers) {
      if (!is_finite(static_cast<Real>(each))) fail(name, argument, "finite numbers", each);
    }
  }
};

/// The options, with the start and the end that they lack.
template <class Executor, class Points>
grid_cluster_options with_bounds(Executor& ex, const Points& points, grid_cluster_options options) {
  using real = real_t<const Points&>;
  const dims<2> shape = points.shape();
  grid_cluster_op<real>::check_size(shape[1], options.size);
  // The least of sign * x, times the sign. An axis with no finite coordinate takes the other bound.
  const auto bound = [&](real sign, const std::vector<double>& other) {
    std::vector<double> found =
        std::ssize(other) == shape[1] ? other : std::vector<double>(to_unsigned(shape[1]));
    if (shape[0] == 0) return found;
    constexpr real beyond = highest<real>;
    const auto least = eval(ex, min(where(abs(points) < beyond, points * sign, beyond), 0));
    const auto on_host = copy_to_host(ex, least);
    for (int64_t axis = 0; axis < shape[1]; ++axis) {
      if (on_host(axis) < beyond) found[to_unsigned(axis)] = on_host(axis) * sign;
    }
    return found;
  };
  if (options.start.empty()) options.start = bound(1, options.end);
  if (options.end.empty()) options.end = bound(-1, options.start);
  return options;
}

}  // namespace detail

/// Numbers the cell of each of `points` (N, D), with the first axis fastest. An axis has
/// trunc((end - start) / size) + 1 cells. The result is (N) of int64_t, with -1 for a point that is
/// not finite. The options must have the start and the end.
template <detail::expression Points>
auto grid_cluster(Points&& points, const grid_cluster_options& options) {
  static_assert(detail::rank_of<Points> == 2, "strida::grid_cluster: the points must be (N, D)");
  const auto node = detail::to_node_of_rank<2>(std::forward<Points>(points));
  return detail::make_operation<std::int64_t, std::int64_t>(
      detail::grid_cluster_op<detail::real_t<Points>>(node.shape()[1], options),
      dims<1>{node.shape()[0]}, node);
}

/// Returns the `grid_cluster` of `points` (N, D), where the start and the end default to their
/// least and greatest finite coordinates. On a GPU, finding those waits.
template <detail::executor Executor, detail::expression Points>
auto grid_cluster(Executor& ex, const Points& points, const grid_cluster_options& options) {
  return eval(ex, grid_cluster(points, detail::with_bounds(ex, points, options)));
}

}  // namespace strida
