#pragma once

// From groups back to their rows.

#include <strida/ops/groups/segment_reductions.hpp>
#include <strida/ops/groups/take.hpp>
#include <utility>

namespace strida {
namespace detail {

enum class numbering {
  list_of_row,
  rank_of_row,  ///< its place in its list
  list_of_slot,
};

/// A number for each slot, or each row, with -1 for those in no list.
template <class Space>
struct number_members_op : operator_base<schedule::tuned> {
  const char* name;
  capped_lists<Space> lists;
  numbering wanted;

  /// Writes the number for one of a list's slots.
  STRIDA_HOST_DEVICE void write(int32_t list, int32_t slot, int32_t* out) const {
    out[wanted == numbering::list_of_slot ? slot : lists.member(slot)] =
        wanted == numbering::rank_of_row ? slot - lists.first_slot(list) : list;
  }
};

/// Its argument only gives the expression its memory space.
template <class Space>
auto number_members(const char* name, const capped_lists<Space>& lists, numbering wanted) {
  check_lists(name, lists);
  return make_typed_operation<int32_t, int32_t>(number_members_op<Space>{{}, name, lists, wanted},
                                                lists.members.shape(), lists.members);
}

/// The transpose of `segment_sum_op`.
template <class Space>
struct segment_gather_op : operator_base<schedule::tuned> {
  static constexpr const char* name = "segment_gather";
  static constexpr bool gradient_reads(std::size_t, std::size_t) { return false; }
  capped_lists<Space> lists;
};

template <class Shape>
Shape gathered_shape(const auto& values, const auto& members) {
  return {members[0], values[1]};
}

}  // namespace detail

/// Gives each row's group among `groups`, which are `segments` or `index_lists`. The result is
/// (rows) of int32_t, with -1 for a row in none.
template <class Groups>
auto segment_index(Groups&& groups) {
  return detail::number_members("segment_index",
                                detail::borrowed_lists(std::forward<Groups>(groups)),
                                detail::numbering::list_of_row);
}

/// Gives each row's rank within its group: the number of earlier rows there. The result is (rows)
/// of int32_t, with -1 for a row in no group.
template <class Groups>
auto segment_rank(Groups&& groups) {
  return detail::number_members("segment_rank",
                                detail::borrowed_lists(std::forward<Groups>(groups)),
                                detail::numbering::rank_of_row);
}

/// Copies each group's row of `values` (groups, C) to its members. The result is (rows, C), with 0
/// for a row in no group.
template <detail::expression Values, class Groups>
auto segment_gather(Values&& values, Groups&& groups) {
  static_assert(detail::rank_of<Values> == 2,
                "strida::segment_gather: the values must be (groups, C)");
  const auto lists = detail::borrowed_lists(std::forward<Groups>(groups));
  const detail::segment_gather_op<typename decltype(lists.begin)::space> op{{}, lists};
  const auto node = detail::to_node_of_rank<2>(std::forward<Values>(values));
  static_assert(detail::one_of<typename decltype(node)::space,
                               typename decltype(lists.begin)::space, detail::any_space>,
                "strida: the groups lie in another memory space");
  detail::check_lists(op.name, lists);
  if (node.shape()[0] != lists.count())
    detail::fail(op.name, "values",
                 detail::join("shape (", lists.count(), ", C), a row for each group"),
                 node.shape());
  if constexpr (detail::floating<detail::value_t<Values>>) {
    return detail::make_operation<detail::value_t<Values>, detail::real_t<Values>>(
        op, detail::gathered_shape<dims<2>>(node.shape(), lists.members.shape()), node);
  } else {
    return take(node, detail::number_members(op.name, lists, detail::numbering::list_of_row));
  }
}

}  // namespace strida
