#pragma once

// Which points lie in which cell of which 3-D box. The pairs are found point by point, and then
// sorted by cell.

#include <cstdint>
#include <strida/ops/boxes/points_in_boxes.hpp>
#include <strida/ops/groups/found_lists.hpp>
#include <utility>

namespace strida {

/// The options of `make_box_map` and `reserve_box_map`.
struct box_map_options {
  detail::axis_sizes<3> cells = 1;  ///< of each box, along its own x, y and z
  bool z_at_bottom = false;         ///< as in `points_in_boxes_options`
};

/// A box map as plain arrays, which a framework's tensors can carry. Points are numbered through
/// all the clouds, and cells in row-major order through all the boxes.
template <class Space = host_space>
struct box_links {
  dims<3> cells;                 ///< of each box
  index_lists<Space> points_of;  ///< each cell, ascending
  index_lists<Space> cells_of;   ///< each point, ascending
};

namespace detail {

/// Each point's number of boxes, or with `Lists` its cell in each. Its arguments are the points,
/// the boxes, and then the lists' offsets.
template <class Real, bool Lists>
struct box_cells_op : point_search {
  static constexpr const char* name = "make_box_map";
  holding_boxes kind;
  dims<3> cells;
};

/// One point's result, from the boxes that may hold it, which come in ascending order.
template <class Real>
class cell_lister {
 public:
  /// Without `begin`, it counts.
  STRIDA_HOST_DEVICE cell_lister(const dims<3>& cells, const Real* points, const int32_t* begin,
                                 int32_t* out, int64_t row)
      : cells_(cells),
        x_(points[3 * row]),
        y_(points[3 * row + 1]),
        z_(points[3 * row + 2]),
        lists_(begin != nullptr),
        out_(out + (lists_ ? begin[row] : row)),
        room_(lists_ ? begin[row + 1] - begin[row] : highest<int32_t>) {
    if (!lists_) *out_ = 0;
  }

  STRIDA_HOST_DEVICE bool has_room() const { return found_ < room_; }

  STRIDA_HOST_DEVICE STRIDA_INLINE void offer(const Real (&box)[holding_boxes::fields],
                                              int64_t number) {
    if (formula::contains(box, x_, y_, z_)) add(box, number);
  }

  /// For a box that is known to hold the point.
  STRIDA_HOST_DEVICE STRIDA_INLINE void add(const Real (&box)[holding_boxes::fields],
                                            int64_t number) {
    if (!lists_) return void(*out_ = ++found_);
    const auto [along, across] = formula::seen_from(box, x_, y_);
    number = number * cells_[0] + cell_of(along + box[2], 2 * box[2], cells_[0]);
    number = number * cells_[1] + cell_of(across + box[3], 2 * box[3], cells_[1]);
    out_[found_++] =
        static_cast<int32_t>(number * cells_[2] + cell_of(z_ - box[7], box[8] - box[7], cells_[2]));
  }

 private:
  STRIDA_HOST_DEVICE STRIDA_INLINE static int64_t cell_of(Real place, Real side, int64_t cells) {
    if (cells == 1) return 0;
    using formula::exact_quotient;
    const auto last = static_cast<Real>(cells - 1);
    const Real cell = exact_quotient(place, exact_quotient(side, static_cast<Real>(cells)));
    // Clamped again as an integer, so that memory stays safe under -ffast-math.
    const auto whole = static_cast<int64_t>(formula::lesser(formula::greater(cell, Real{}), last));
    return formula::lesser(formula::greater<int64_t>(whole, 0), cells - 1);
  }

  dims<3> cells_;
  Real x_;
  Real y_;
  Real z_;
  bool lists_;
  int32_t* out_;
  int32_t room_;
  int32_t found_ = 0;
};

template <class Space>
struct box_map_storage {
  box_map_options options;
  dims<2> points;  // (B, P)
  dims<2> boxes;   // (B, T)
  found_lists<Space> cells_of = {};
  segments<Space> pairs_of = {};             // each cell, as slots of `cells_of`
  tensor<int32_t, 1, Space> points_of = {};  // by slot of `pairs_of`

  int64_t cell_count() const { return product(boxes) * product(options.cells); }

  template <class Executor>
  void allocate_pairs(Executor& ex) {
    pairs_of = reserve_segments(ex, cells_of.members.size(), cell_count(), {.drop_outside = true});
    points_of = empty<int32_t>(ex, cells_of.members.shape());
  }
};

/// A single cloud, and its boxes, are a batch of one.
template <class Array>
auto as_batch(const Array& rows) {
  if constexpr (rank_of<const Array&> == 2) {
    return unsqueeze(rows, 0);
  } else {
    return to_node(rows);
  }
}

/// With no capacity, the map gets the size that it needs.
template <class Executor, class Points, class Boxes, class... Capacity>
auto start_box_map(Executor& ex, const Points& points, const Boxes& boxes,
                   const box_map_options& options, Capacity... capacity) {
  constexpr const char* name = box_cells_op<float, false>::name;
  const auto cloud = checked_points<3>(name, "points", as_batch(points));
  const dims<3> solids = boxes_by_cloud(name, as_batch(boxes), cloud.shape()[0]).shape();
  const dims<3> cells = options.cells;
  if (options.cells.given == 2) fail(name, "cells", "one number or three", 2);
  check_at_least(name, "cells", cells, 1);
  check_shape(name, "cells", cells, max_listed);
  check_listable(name, "the boxes' cells", solids[0] * solids[1] * product(cells));
  box_map_storage<typename Executor::space> map{options, leading<2>(cloud.shape()),
                                                leading<2>(solids)};
  ((map.cells_of = map.cells_of.reserve(name, ex, product(map.points), capacity),
    map.allocate_pairs(ex)),
   ...);
  return map;
}

template <class Executor, class Space, class Points, class Boxes>
void fill_box_map(Executor& ex, box_map_storage<Space>& map, const Points& points,
                  const Boxes& boxes) {
  using real = real_t<const Points&, const Boxes&>;
  const holding_boxes kind{level_of({map.options.z_at_bottom})};
  const box_cells_op<real, false> counting{{}, kind, map.options.cells};
  const box_cells_op<real, true> listing{{}, kind, map.options.cells};
  const auto cloud = checked_points<3>(counting.name, "points", as_batch(points));
  const auto solids = boxes_by_cloud(counting.name, as_batch(boxes), cloud.shape()[0]);
  check_same_shape("update_box_map", "points", leading<2>(cloud.shape()), map.points);
  check_same_shape("update_box_map", "boxes", leading<2>(solids.shape()), map.boxes);
  map.cells_of.find(
      ex,
      make_typed_operation<int32_t, int32_t>(counting, dims<1>{product(map.points)}, cloud, solids),
      [&](const auto& begin, int64_t slots) {
        return make_typed_operation<int32_t, int32_t>(listing, dims<1>{slots}, cloud, solids,
                                                      begin);
      });
  if (!map.cells_of.reserved) map.allocate_pairs(ex);
  update_segments(ex, map.pairs_of, map.cells_of.members);
  assign(ex, map.points_of, take(map.cells_of.owners(), map.pairs_of.lists().members));
}

}  // namespace detail

/// Which points lie in which cell of which box. Built once, it serves forward and backward for any
/// features.
template <class Space = host_space>
class box_map {
 public:
  box_map() = default;
  explicit box_map(detail::box_map_storage<Space> storage) : storage_(std::move(storage)) {}

  /// Both directions, as the pools take them.
  box_links<Space> links() const& {
    if (storage_.cells_of.offsets.size() == 0)
      detail::fail("box_map", "map", "one from make_box_map", "one that was moved from");
    return {storage_.options.cells,
            {storage_.pairs_of.lists().begin, storage_.points_of.view()},
            storage_.cells_of.lists()};
  }

  /// An int32_t expression (B * T * cells): how many points each cell holds.
  auto point_counts() const& { return detail::list_sizes(links().points_of.begin); }

  /// How many pairs of a point and a box there are, in the executor's memory.
  view<const std::int32_t, 0, Space> count() const& { return storage_.cells_of.count(); }
  /// It is 1 if the capacity was too small, and otherwise 0.
  view<const std::int32_t, 0, Space> overflow() const& { return storage_.cells_of.overflow(); }

  // These would outlive the memory.
  void links() const&& = delete;
  void point_counts() const&& = delete;
  void count() const&& = delete;
  void overflow() const&& = delete;

 private:
  friend struct detail::storage_access;
  detail::box_map_storage<Space> storage_;
};

/// Returns the `box_map` of `points` (B, P, 3) in `boxes` (B, T, 7), which may both lack B. A box
/// holds the points that `points_in_boxes` says, and is cut into equal cells along its own axes. On
/// a GPU this waits, to learn the size.
template <detail::executor Executor, detail::expression Points, detail::expression Boxes>
auto make_box_map(Executor& ex, const Points& points, const Boxes& boxes,
                  const box_map_options& options = {}) {
  auto map = detail::start_box_map(ex, points, boxes, options);
  detail::fill_box_map(ex, map, points, boxes);
  return box_map(std::move(map));
}

/// Returns a map like `make_box_map`'s with room for `capacity` pairs of a point and a box. The
/// pairs of the last points are dropped if there are more, which sets `overflow()`.
template <detail::executor Executor, detail::expression Points, detail::expression Boxes>
auto reserve_box_map(Executor& ex, const Points& points, const Boxes& boxes,
                     const box_map_options& options, std::int64_t capacity) {
  auto map = detail::start_box_map(ex, points, boxes, options, capacity);
  detail::fill_box_map(ex, map, points, boxes);
  return box_map(std::move(map));
}

/// Builds a reserved `map` again, for other points and boxes of the same shapes, without allocating
/// or waiting.
template <detail::executor Executor, detail::expression Points, detail::expression Boxes>
void update_box_map(Executor& ex, box_map<typename Executor::space>& map, const Points& points,
                    const Boxes& boxes) {
  auto& storage = detail::storage_access::storage(map);
  if (!storage.cells_of.reserved)
    detail::fail("update_box_map", "map", "one from reserve_box_map", "another");
  detail::fill_box_map(ex, storage, points, boxes);
}

}  // namespace strida
