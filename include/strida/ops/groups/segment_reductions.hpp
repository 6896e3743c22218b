#pragma once

// Reductions over groups of rows. In a result the channels are axis 1, and the other axes number
// the groups in row-major order.

#include <strida/ops/groups/integer_folds.hpp>
#include <strida/ops/groups/segments.hpp>
#include <utility>

namespace strida {
namespace detail {

/// What kernels see of `index_lists`. A slot is a place in `members`.
struct row_lists {
  int64_t count;
  int64_t slots;
  const int32_t* begin;
  const int32_t* members;
  int64_t most = highest<int32_t>;  // of a group's first rows that count

  STRIDA_HOST_DEVICE int32_t size(int64_t group) const {
    const int32_t all = begin[group + 1] - begin[group];
    return all < most ? all : static_cast<int32_t>(most);
  }
};

/// Floating sums are taken in double.
struct segment_sum_op {
  static constexpr bool gradient_reads(std::size_t, std::size_t) { return false; }
  const char* name;
  row_lists lists;
  bool averages;
};

/// The first row whose value, times `sign`, is greatest. NaN and -infinity never are. Where no row
/// is, the value is 0, and the position is the number of rows.
template <bool Position>
struct segment_extreme_op {
  const char* name;
  row_lists lists;
  int sign;
};

/// The type in which a group's values are read.
template <class Values>
using folded_t = std::conditional_t<floating<value_t<Values>>, real_t<Values>, int64_t>;

template <class Space>
const index_lists<Space>& lists_of(const index_lists<Space>& lists) {
  return lists;
}
template <class Space>
index_lists<Space> lists_of(const segments<Space>& groups) {
  return groups.lists();
}

template <class Groups>
inline constexpr bool only_borrows = false;
template <class Space>
inline constexpr bool only_borrows<index_lists<Space>> = true;

template <class Groups>
auto borrowed_lists(Groups&& groups) {
  static_assert(std::is_lvalue_reference_v<Groups> || only_borrows<std::remove_cvref_t<Groups>>,
                "strida: temporary groups would be freed too early; give them a name");
  return lists_of(std::as_const(groups));
}

/// `grid` holds the extents of the result's axes, but for the channels.
template <class Operator, int Axes, class Values, class Space>
auto over_groups(Operator op, const dims<Axes>& grid, Values&& values,
                 const index_lists<Space>& lists, const char* argument = "values") {
  static_assert(
      rank_of<Values> == 2 && (floating<value_t<Values>> || std::same_as<value_t<Values>, int64_t>),
      "strida: the values to reduce by group must be floating or int64_t, and (rows, C)");
  const auto node = to_node_of_rank<2>(std::forward<Values>(values));
  static_assert(one_of<typename decltype(node)::space, Space, any_space>,
                "strida: the groups lie in another memory space");
  op.lists.count = checked_count(op.name, lists);
  op.lists.slots = lists.members.size();
  op.lists.begin = lists.begin.data();
  op.lists.members = lists.members.data();
  if (node.shape()[0] != op.lists.slots)
    fail(op.name, argument, join("shape (", op.lists.slots, ", C), a row for each point or index"),
         node.shape());
  check_shape(op.name, "shape", grid);
  if (product(grid) != op.lists.count)
    fail(op.name, "shape", join("one of ", op.lists.count, " cells, one for each group"), grid);
  dims<Axes + 1> shape;
  shape[1] = node.shape()[1];
  for (int axis = 0; axis < Axes; ++axis) shape[axis > 0 ? axis + 1 : 0] = grid[axis];
  if constexpr (std::same_as<Operator, segment_extreme_op<true>>) {
    return make_typed_operation<int64_t, int32_t>(op, shape, node);
  } else {
    return make_typed_operation<value_t<Values>, folded_t<Values>>(op, shape, node);
  }
}

template <class Operator, class Values, class Groups>
auto by_group(const Operator& op, Values&& values, Groups&& groups) {
  const auto lists = borrowed_lists(std::forward<Groups>(groups));
  return over_groups(op, dims<1>{checked_count(op.name, lists)}, std::forward<Values>(values),
                     lists);
}

}  // namespace detail

// Each takes `values` (rows, C), floating or int64_t, and `segments` or `index_lists`, and gives
// (groups, C). An empty group gives 0.

template <detail::expression Values, class Groups>
auto segment_sum(Values&& values, Groups&& groups) {
  return detail::by_group(detail::segment_sum_op{"segment_sum", {}, false},
                          std::forward<Values>(values), std::forward<Groups>(groups));
}

/// A mean of integers is rounded towards zero, and is right even if their sum overflows.
template <detail::expression Values, class Groups>
auto segment_mean(Values&& values, Groups&& groups) {
  return detail::by_group(detail::segment_sum_op{"segment_mean", {}, true},
                          std::forward<Values>(values), std::forward<Groups>(groups));
}

/// NaN and -infinity are skipped. The first of equal rows gets the gradient.
template <detail::expression Values, class Groups>
auto segment_max(Values&& values, Groups&& groups) {
  return detail::by_group(detail::segment_extreme_op<false>{"segment_max", {}, 1},
                          std::forward<Values>(values), std::forward<Groups>(groups));
}

template <detail::expression Values, class Groups>
auto segment_min(Values&& values, Groups&& groups) {
  return detail::by_group(detail::segment_extreme_op<false>{"segment_min", {}, -1},
                          std::forward<Values>(values), std::forward<Groups>(groups));
}

/// The int64_t row that `segment_max` takes, or the number of rows if it takes none.
template <detail::expression Values, class Groups>
auto segment_argmax(Values&& values, Groups&& groups) {
  return detail::by_group(detail::segment_extreme_op<true>{"segment_argmax", {}, 1},
                          std::forward<Values>(values), std::forward<Groups>(groups));
}

template <detail::expression Values, class Groups>
auto segment_argmin(Values&& values, Groups&& groups) {
  return detail::by_group(detail::segment_extreme_op<true>{"segment_argmin", {}, -1},
                          std::forward<Values>(values), std::forward<Groups>(groups));
}

}  // namespace strida
