#pragma once

// Lists whose lengths a search finds. It counts, the counts are added up, and it searches again to
// fill the lists.

#include <strida/expr/copy.hpp>
#include <strida/ops/groups/segment_members.hpp>

namespace strida::detail {

/// From counts (N), the N + 1 offsets, none above the capacity, and then 1 if that cut any off.
struct list_offsets_op : operator_base<schedule::tuned> {
  static constexpr const char* name = "list_offsets";
  int64_t capacity;
};

template <class Space>
struct found_lists {
  tensor<int32_t, 1, Space> offsets;  // as `list_offsets_op` gives them
  tensor<int32_t, 1, Space> members;  // with -1 after the last list
  bool reserved = false;

  /// The lists are empty.
  template <class Executor>
  static found_lists reserve(const char* operation, Executor& ex, int64_t count, int64_t capacity) {
    check_listable(operation, "lists", count);
    check_listable(operation, "capacity", capacity);
    found_lists room{empty<int32_t>(ex, {count + 2}), empty<int32_t>(ex, {capacity}), true};
    assign(ex, room.offsets, 0);
    assign(ex, room.members, -1);
    return room;
  }

  /// `counts` is an expression, and so is members_at(offsets, slots). Unless the lists are
  /// reserved, this waits to learn their size.
  template <class Executor, class Counts, class Members>
  void find(Executor& ex, const Counts& counts, const Members& members_at) {
    const char* const operation = counts.op.name;
    const int64_t count = counts.shape()[0];
    check_listable(operation, "lists", count);
    if (!reserved) offsets = empty<int32_t>(ex, {count + 2});
    if (offsets.size() != count + 2)
      fail(operation, "result", join("room for ", count, " lists"),
           std::max<int64_t>(offsets.size() - 2, 0));
    const list_offsets_op adding{{}, reserved ? members.size() : max_listed};
    assign(ex, offsets, make_typed_operation<int32_t, int32_t>(adding, offsets.shape(), counts));
    if (!reserved) {
      const auto last = copy_to_host(ex, offsets.view().slice(0, count, count + 2));
      if (last(1) != 0) fail(operation, "points", "fewer than 2^31 - 1 pairs", "more");
      members = empty<int32_t>(ex, {last(0)});
    }
    assign(ex, members, members_at(lists().begin, members.size()));
  }

  index_lists<Space> lists() const {
    return {offsets.view().slice(0, 0, offsets.size() - 1), members.view()};
  }
  view<const int32_t, 0, Space> count() const {
    return offsets.view().select(0, offsets.size() - 2);
  }
  view<const int32_t, 0, Space> overflow() const {
    return offsets.view().select(0, offsets.size() - 1);
  }

  /// An expression with each slot's list.
  auto owners() const {
    return number_members("lists", lists_of(lists()), numbering::list_of_slot);
  }
};

}  // namespace strida::detail
