#pragma once

// Sorts points into voxels. A backend provides build_voxel_map(context, points, scans, grid,
// storage). It fills a reserved `voxel_storage`, and sizes the voxels of any other itself.

#include <cmath>
#include <strida/expr/arithmetic.hpp>
#include <strida/expr/generators.hpp>
#include <strida/expr/operator.hpp>
#include <strida/ops/groups/index_lists.hpp>
#include <strida/ops/sparse/sparse_sites.hpp>
#include <utility>

namespace strida {

/// The options of `voxelize`, `reserve_voxels` and `voxel_coordinates`. Double points are placed by
/// these numbers. Other points are placed in float, by their roundings.
struct voxel_options {
  double voxel_size[3];  ///< x, y, z
  double range[6];       ///< the least x, y and z, and then the ends that are left out
  /// For each scan. The voxels whose first points come earliest are kept.
  std::int64_t max_voxels = detail::max_sites;
  /// Voxels then come by (scan, z, y, x), and otherwise in the order of their first points.
  bool sorted = false;
};

namespace detail {

template <class Points>
using position_t = promote_t<float, typename Points::value_type>;

struct voxel_grid {
  static constexpr int64_t max_extent = 1 << 24;  // cell numbers are exact floats up to here

  voxel_options options;
  float rounded_start[3];
  float rounded_size[3];
  dims<4> shape;  // (scans, z, y, x)
  int bits;       // in a key

  /// For positions of type `Real`.
  template <class Real>
  voxel_grid(const char* operation, const voxel_options& given, Real, int64_t scans = 1)
      : options(given), shape{scans, 0, 0, 0} {
    constexpr const char* names[] = {"x", "y", "z"};
    for (int axis = 0; axis < 3; ++axis) {
      rounded_start[axis] = static_cast<float>(given.range[axis]);
      rounded_size[axis] = static_cast<float>(given.voxel_size[axis]);
      const auto size = static_cast<Real>(given.voxel_size[axis]);
      if (!is_finite(size) || size <= 0)
        fail(operation, "voxel_size", "finite positive numbers", size);
      const double cells = cells_along<Real>(axis);
      if (!is_finite(cells) || cells < 1 || cells > max_extent)
        fail(operation, "range", join("1 to ", max_extent, " voxels along ", names[axis]), cells);
      shape[3 - axis] = static_cast<int64_t>(cells);
    }
    if (given.max_voxels < 0 || given.max_voxels > max_sites)
      fail(operation, "max_voxels", "a number from 0 to 2^31 - 1", given.max_voxels);
    bits = key_bits(operation, "range", shape);
  }

  /// Upstream counts in float, and so decides a range of 2.5 cells. Doubles overrule it only where
  /// float cannot resolve the range.
  template <class Real>
  double cells_along(int axis) const {
    const double in_float = std::round(
        (static_cast<float>(options.range[axis + 3]) - rounded_start[axis]) / rounded_size[axis]);
    const double exact = (options.range[axis + 3] - options.range[axis]) / options.voxel_size[axis];
    const bool resolves = is_finite(in_float) && std::abs(in_float - exact) < 0.51;
    return std::same_as<Real, float> || resolves ? in_float : std::round(exact);
  }

  /// Says whether a point is inside, and if so sets its z, y and x. The cell decides, not the
  /// range: a point just inside the range may round to the cell past the end.
  template <class Points>
  STRIDA_HOST_DEVICE STRIDA_INLINE bool locate(const Points& points, int64_t row,
                                               dims<4>& site) const {
    using real = position_t<Points>;
    STRIDA_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const auto position = static_cast<real>(points(row, axis));
      if (assumes_no_nan && !is_finite(position)) return false;
      real offset;
      real size;
      if constexpr (std::same_as<real, float>) {
        offset = position - rounded_start[axis];
        size = rounded_size[axis];
      } else {
        offset = position - options.range[axis];
        size = options.voxel_size[axis];
      }
      // -ffast-math would multiply by a reciprocal. Without it, the plain quotient is faster.
      const real cell = assumes_no_nan ? formula::exact_quotient(offset, size) : offset / size;
      // Most points of a scan are inside, so these branches cost less than clamping.
      if (!(cell >= 0 && cell < static_cast<real>(shape[3 - axis]))) return false;
      site[3 - axis] = static_cast<int32_t>(cell);
    }
    return true;
  }
};

/// Scan i has the points from offsets[i] up to offsets[i + 1]. With no offsets, one has them all.
struct scan_list {
  int64_t count;
  int64_t points;
  const int32_t* offsets = nullptr;

  STRIDA_HOST_DEVICE int64_t begin(int64_t scan) const {
    return offsets != nullptr ? offsets[scan] : scan * points;
  }
  STRIDA_HOST_DEVICE bool is_valid(int64_t scan) const {
    return begin(scan) >= 0 && begin(scan) <= begin(scan + 1) && begin(scan + 1) <= points;
  }

  [[noreturn]] static void fail_offsets(int64_t scan, int64_t begin, int64_t end, int64_t points) {
    fail("voxelize", "offsets", join("rising numbers from 0 to ", points),
         join(begin, " and then ", end, " for scan ", scan));
  }
};

template <class Executor, class Offsets>
scan_list checked_scans(const char* operation, const Offsets& offsets, int64_t points) {
  static_assert(Offsets::rank == 1 && std::same_as<typename Offsets::value_type, int32_t>,
                "strida: the scans' offsets must be (scans + 1) of int32_t");
  check_space<Executor, Offsets>();
  const auto list = borrow(offsets);
  if (list.size() < 2 || list.size() > max_sites || !is_row_major(list))
    fail(operation, "offsets", "a dense array of 2 to 2^31 - 1", describe(list));
  return {list.size() - 1, points, list.data()};
}

template <class Space>
struct voxel_storage {
  voxel_options options{};
  bool reserved = false;
  bool is_searched = true;  // If not, and if they are not sorted, the sites' keys may be unordered.
  tensor<int32_t, 1, Space> voxel_of = {};  // each point's voxel, or -1
  list_storage<Space> points_of = {};       // each voxel, ascending
  sparse_sites<Space> sites = {};

  template <class Context>
  void allocate_points(Context& context, int64_t count) {
    voxel_of = new_tensor<int32_t>(context, dims<1>{count});
    points_of.members = new_tensor<int32_t>(context, dims<1>{count});
  }

  template <class Context>
  void allocate_voxels(Context& context, const dims<4>& shape, int64_t count) {
    sites = sparse_sites(allocate_sites(context, shape, count));
    points_of.begin = new_tensor<int32_t>(context, dims<1>{count + 1});
  }
};

struct voxel_coordinates_op : operator_base<schedule::tuned> {
  using real = int32_t;
  static constexpr const char* name = "voxel_coordinates";
  static constexpr bool fuses_upstream = true;

  voxel_grid grid;

  template <class Points>
  STRIDA_HOST_DEVICE int32_t forward(const dims<2>& at, const Points& points) const {
    dims<4> site;
    return grid.locate(points, at[0], site) ? static_cast<int32_t>(at[1] == 0   ? site[1]
                                                                   : at[1] == 1 ? site[2]
                                                                                : site[3])
                                            : -1;
  }
};

template <class Shape>
Shape voxel_coordinates_shape(const auto& points) {
  return {points[0], 3};
}

template <class Points>
auto checked_points(const char* operation, Points&& points) {
  static_assert(rank_of<Points> == 2 && floating<value_t<Points>>,
                "strida: points must be floating, and (P, 3 or more)");
  auto node = to_node_of_rank<2>(std::forward<Points>(points));
  if (node.shape()[1] < 3 || node.shape()[0] > max_sites)
    fail(operation, "points", "shape (P, 3 or more), with P below 2^31", node.shape());
  return node;
}

}  // namespace detail

/// Which points lie in which voxel. Built once, it serves forward and backward for any features.
template <class Space = host_space>
class voxel_map {
 public:
  voxel_map() = default;
  explicit voxel_map(detail::voxel_storage<Space> storage) : storage_(std::move(storage)) {}

  /// The voxels that hold a point, in the order that the options ask for.
  const sparse_sites<Space>& sites() const& { return storage_.sites; }
  sparse_sites<Space> sites() && { return std::move(storage_.sites); }

  /// (P): each point's row among the sites, or -1 if it was dropped.
  view<const std::int32_t, 1, Space> voxel_of_point() const& { return storage_.voxel_of.view(); }

  /// An int32_t expression (V): how many points each voxel holds.
  auto point_counts() const& { return detail::list_sizes(storage_.points_of.begin.view()); }

  /// Each voxel's points, ascending.
  index_lists<Space> points_of() const& { return storage_.points_of.lists(); }
  void points_of() const&& = delete;  // The lists would outlive the memory.

  // A temporary's views keep their memory alive.
  auto voxel_of_point() const&& { return detail::storage_access::share(storage_.voxel_of); }
  auto point_counts() const&& {
    return detail::list_sizes(detail::storage_access::share(storage_.points_of.begin));
  }

 private:
  friend struct detail::storage_access;
  detail::voxel_storage<Space> storage_;
};

/// Finds the (z, y, x) cell of each of `points` (P, 3 or more), whose rows begin with x, y, z. The
/// result is (P, 3) of int32_t, with three times -1 for a point outside.
template <detail::expression Points>
auto voxel_coordinates(Points&& points, const voxel_options& options) {
  using op = detail::voxel_coordinates_op;
  const auto node = detail::checked_points(op::name, std::forward<Points>(points));
  const detail::voxel_grid grid(op::name, options, detail::real_t<Points>{});
  return detail::make_operation<std::int32_t, std::int32_t>(
      op{{}, grid}, detail::voxel_coordinates_shape<dims<2>>(node.shape()), node);
}

namespace detail {

template <class Executor, class Node>
auto make_voxels(Executor& ex, const Node& points, const scan_list& scans,
                 const voxel_options& options, bool is_searched = true) {
  const voxel_grid grid("voxelize", options, position_t<Node>{}, scans.count);
  check_space<Executor, Node>();
  return voxel_map(executor_access::run(ex, [&](auto& context) {
    auto tree = points;
    voxel_storage<typename Executor::space> map{options, false, is_searched};
    map.allocate_points(context, scans.points);
    build_voxel_map(context, materialize(context, tree), scans, grid, map);
    return map;
  }));
}

template <class Executor, class Space, class Node>
void rebuild_voxels(Executor& ex, voxel_storage<Space>& map, const Node& points,
                    const scan_list& scans) {
  constexpr const char* name = "update_voxels";
  if (!map.reserved) fail(name, "map", "one from reserve_voxels", "another");
  check_has_sites(name, map.sites);
  if (scans.points != map.voxel_of.size())
    fail(name, "points", join("the ", map.voxel_of.size(), " reserved rows"), points.shape());
  if (scans.offsets != nullptr && scans.count != map.sites.shape()[0])
    fail(name, "offsets", join("those of the ", map.sites.shape()[0], " reserved scans"),
         scans.count);
  const voxel_grid grid(name, map.options, double{}, map.sites.shape()[0]);  // as reserved
  run_on<Node>(ex, [&](auto& context) {
    auto tree = points;
    build_voxel_map(context, materialize(context, tree), scans, grid, map);
  });
}

}  // namespace detail

/// Returns the `voxel_map` of `points` (P, 3 or more), whose rows begin with x, y, z. Points
/// outside the range, or not finite, are dropped. On a GPU this waits, to learn the number of
/// voxels.
template <detail::executor Executor, detail::expression Points>
auto voxelize(Executor& ex, const Points& points, const voxel_options& options) {
  const auto node = detail::checked_points("voxelize", points);
  return detail::make_voxels(ex, node, {1, node.shape()[0]}, options);
}

/// Returns the `voxel_map` of a batch of `points` (P, 3 or more). Scan i has the rows from
/// offsets[i] up to offsets[i + 1], which are int32_t in the executor's memory. Rows outside every
/// scan are dropped.
template <detail::executor Executor, detail::expression Points, detail::array Offsets>
auto voxelize(Executor& ex, const Points& points, const Offsets& offsets,
              const voxel_options& options) {
  const auto node = detail::checked_points("voxelize", points);
  return detail::make_voxels(
      ex, node, detail::checked_scans<Executor>("voxelize", offsets, node.shape()[0]), options);
}

/// Sorts new `points` (P, 3 or more) into a reserved map, as its first scan, without allocating or
/// waiting. Pad a short scan with NaN.
template <detail::executor Executor, detail::expression Points>
void update_voxels(Executor& ex, voxel_map<typename Executor::space>& map, const Points& points) {
  const auto node = detail::checked_points("update_voxels", points);
  detail::rebuild_voxels(ex, detail::storage_access::storage(map), node, {1, node.shape()[0]});
}

/// Sorts a new batch of `points` (P, 3 or more) into a reserved map, without allocating or waiting.
/// `offsets` is (scans + 1), as in `voxelize`.
template <detail::executor Executor, detail::expression Points, detail::array Offsets>
void update_voxels(Executor& ex, voxel_map<typename Executor::space>& map, const Points& points,
                   const Offsets& offsets) {
  const auto node = detail::checked_points("update_voxels", points);
  detail::rebuild_voxels(
      ex, detail::storage_access::storage(map), node,
      detail::checked_scans<Executor>("update_voxels", offsets, node.shape()[0]));
}

/// Returns an empty `voxel_map` for `points` points in all, with exactly `scans *
/// options.max_voxels` rows of voxels.
template <detail::executor Executor>
auto reserve_voxels(Executor& ex, std::int64_t points, const voxel_options& options,
                    std::int64_t scans = 1) {
  constexpr const char* name = "reserve_voxels";
  if (scans < 1 || scans > detail::max_sites)
    detail::fail(name, "scans", "a number from 1 to 2^31 - 1", scans);
  const detail::voxel_grid grid(name, options, double{}, scans);  // for points of any type
  if (points < 0 || points > detail::max_sites)
    detail::fail(name, "points", "a number from 0 to 2^31 - 1", points);
  if (options.max_voxels == detail::max_sites)
    detail::fail(name, "max_voxels", "the number of voxels to reserve", "none");
  if (scans * options.max_voxels > detail::max_sites)
    detail::fail(name, "max_voxels", "fewer than 2^31 for all the scans",
                 scans * options.max_voxels);
  voxel_map map(detail::executor_access::run(ex, [&](auto& context) {
    detail::voxel_storage<typename Executor::space> storage{options, true};
    storage.allocate_points(context, points);
    storage.allocate_voxels(context, grid.shape, scans * options.max_voxels);
    return storage;
  }));
  update_voxels(ex, map, full({points, 3}, NAN));
  return map;
}

}  // namespace strida
