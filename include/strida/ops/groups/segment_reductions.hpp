#pragma once

// Reductions over groups of rows. In a result the channels are axis 1, and the other axes number
// the groups in row-major order.

#include <strida/expr/operator.hpp>
#include <strida/ops/groups/folds.hpp>
#include <strida/ops/groups/segments.hpp>
#include <utility>

namespace strida {
namespace detail {

/// Each backend chooses a fold whose error does not grow with the group.
template <class Space>
struct segment_sum_op : operator_base<schedule::tuned> {
  static constexpr bool gradient_reads(std::size_t, std::size_t) { return false; }
  const char* name;
  capped_lists<Space> lists;
  bool averages;
};

/// The greatest value of each group, or the least, or with `Position` the first row that has it.
template <class Space, bool Position>
struct segment_extreme_op : operator_base<schedule::tuned> {
  const char* name;
  capped_lists<Space> lists;
  bool least;

  template <class T>
  extreme_fold<T, nans::skip, Position ? ties::first : ties::all> fold() const {
    return {.least = least};
  }
};

/// out(g, c) = values(positions(g, c), c), or 0 if there is no such row. A position lies in its own
/// group, so backward is a gather too.
template <class Space, class Real>
struct segment_pick_op : operator_base<schedule::tuned> {
  using real = Real;
  static constexpr const char* name = "segment_pick";
  static constexpr bool fuses_upstream = true;
  static constexpr bool gradient_reads(std::size_t by, std::size_t argument) {
    return by != argument;
  }
  capped_lists<Space> lists;

  template <class Values, class Positions>
  STRIDA_HOST_DEVICE Real forward(const dims<2>& at, const Values& values,
                                  const Positions& positions) const {
    const int64_t row = positions[at];
    return row >= 0 && row < values.extent(0) ? static_cast<Real>(values(row, at[1])) : 0;
  }
};

/// The type in which a group's values are read.
template <class Values>
using folded_t = std::conditional_t<floating<value_t<Values>>, real_t<Values>, int64_t>;

template <class Space>
capped_lists<Space> lists_of(const index_lists<Space>& lists) {
  return {lists};
}
template <class Space>
capped_lists<Space> lists_of(const segments<Space>& groups) {
  return {groups.lists()};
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

/// `values` as a node, once it is known to have a row for each slot of `lists`.
template <class Values, class Space>
auto listed_values(const char* operation, const char* argument, Values&& values,
                   const index_lists<Space>& lists) {
  static_assert(
      rank_of<Values> == 2 && (floating<value_t<Values>> || std::same_as<value_t<Values>, int64_t>),
      "strida: the values to reduce by group must be floating or int64_t, and (rows, C)");
  auto node = to_node_of_rank<2>(std::forward<Values>(values));
  static_assert(one_of<typename decltype(node)::space, Space, any_space>,
                "strida: the groups lie in another memory space");
  check_lists(operation, lists);
  if (node.shape()[0] != lists.slots()) {
    fail(operation, argument, join("shape (", lists.slots(), ", C), a row for each point or index"),
         node.shape());
  }
  return node;
}

template <class Values, class Space>
auto sum_by_group(const char* name, const char* argument, Values&& values,
                  const capped_lists<Space>& lists, bool averages) {
  const auto node = listed_values(name, argument, std::forward<Values>(values), lists);
  return make_typed_operation<value_t<Values>, folded_t<Values>>(
      segment_sum_op<Space>{{}, name, lists, averages},
      reduced_shape<dims<2>>(node.shape(), lists.begin.shape()), node);
}

template <bool Position, class Values, class Space>
auto extreme_by_group(const char* name, const char* argument, Values&& values,
                      const capped_lists<Space>& lists, bool least) {
  const auto node = listed_values(name, argument, std::forward<Values>(values), lists);
  return make_typed_operation<std::conditional_t<Position, int64_t, value_t<Values>>,
                              std::conditional_t<Position, int32_t, folded_t<Values>>>(
      segment_extreme_op<Space, Position>{{}, name, lists, least},
      reduced_shape<dims<2>>(node.shape(), lists.begin.shape()), node);
}

/// Writes `segment_max` and `segment_argmax` of `rows`, or with `least` the minima's, from one
/// reduction. Both outputs are (groups, C).
template <class Executor, class T, class Space>
void segment_winners(Executor& ex, const view<T, 2, Space>& values,
                     const view<int64_t, 2, Space>& positions, const view<const T, 2, Space>& rows,
                     const index_lists<Space>& lists, bool least) {
  assign_both<compute_t<T>>(
      ex, values, positions,
      extreme_by_group<true>("segment_winners", "values", rows, lists_of(lists), least));
}

/// The `values` (rows, C) at `positions` (groups, C), which `segment_winners` has found. It stands
/// for that reduction in derivatives, and neither of its passes reduces anything.
template <class Values, class Space>
auto segment_pick(Values&& values, const view<const int64_t, 2, Space>& positions,
                  const index_lists<Space>& lists) {
  const segment_pick_op<Space, folded_t<Values>> op{{}, {lists}};
  const auto node = listed_values(op.name, "values", std::forward<Values>(values), lists);
  const auto shape = reduced_shape<dims<2>>(node.shape(), lists.begin.shape());
  check_same_shape(op.name, "positions", positions.shape(), shape);
  return make_typed_operation<value_t<Values>, folded_t<Values>>(op, shape, node, positions);
}

}  // namespace detail

/// Adds up the rows of `values` (rows, C), floating or int64_t, in each of `groups`, which are
/// `segments` or `index_lists`. The result is (groups, C), with 0 for an empty group. Floats are
/// added in short partial sums, so the error stays small in a large group. A sum of integers wraps
/// around.
template <detail::expression Values, class Groups>
auto segment_sum(Values&& values, Groups&& groups) {
  return detail::sum_by_group("segment_sum", "values", std::forward<Values>(values),
                              detail::borrowed_lists(std::forward<Groups>(groups)), false);
}

/// Averages the rows of `values` (rows, C) in each of `groups`, and gives (groups, C), with 0 for
/// an empty group. A mean of integers is rounded towards zero, and is right even if their sum
/// overflows.
template <detail::expression Values, class Groups>
auto segment_mean(Values&& values, Groups&& groups) {
  return detail::sum_by_group("segment_mean", "values", std::forward<Values>(values),
                              detail::borrowed_lists(std::forward<Groups>(groups)), true);
}

/// Takes the maximum of `values` (rows, C) in each of `groups`, and gives (groups, C). NaN and
/// -infinity are skipped, and 0 stands where nothing is left. The first of equal rows gets the
/// gradient.
template <detail::expression Values, class Groups>
auto segment_max(Values&& values, Groups&& groups) {
  return detail::extreme_by_group<false>("segment_max", "values", std::forward<Values>(values),
                                         detail::borrowed_lists(std::forward<Groups>(groups)),
                                         false);
}

/// Takes the minimum of `values` (rows, C) in each of `groups`, and gives (groups, C). NaN and
/// +infinity are skipped, and 0 stands where nothing is left. The first of equal rows gets the
/// gradient.
template <detail::expression Values, class Groups>
auto segment_min(Values&& values, Groups&& groups) {
  return detail::extreme_by_group<false>("segment_min", "values", std::forward<Values>(values),
                                         detail::borrowed_lists(std::forward<Groups>(groups)),
                                         true);
}

/// Finds the row of `values` (rows, C) that `segment_max` takes for each group and channel. The
/// result is (groups, C) of int64_t, and holds the number of rows where it takes none.
template <detail::expression Values, class Groups>
auto segment_argmax(Values&& values, Groups&& groups) {
  return detail::extreme_by_group<true>("segment_argmax", "values", std::forward<Values>(values),
                                        detail::borrowed_lists(std::forward<Groups>(groups)),
                                        false);
}

/// Finds the row of `values` (rows, C) that `segment_min` takes for each group and channel. The
/// result is (groups, C) of int64_t, and holds the number of rows where it takes none.
template <detail::expression Values, class Groups>
auto segment_argmin(Values&& values, Groups&& groups) {
  return detail::extreme_by_group<true>("segment_argmin", "values", std::forward<Values>(values),
                                        detail::borrowed_lists(std::forward<Groups>(groups)), true);
}

}  // namespace strida
