#pragma once

// Lists of rows in compressed form, as a view and an owner. Segments, voxels and kernel maps are
// all made of these.

#include <cstdint>
#include <strida/core/element.hpp>
#include <strida/core/overlap.hpp>
#include <strida/core/tensor.hpp>
#include <strida/expr/arithmetic.hpp>

namespace strida {

/// Lists of rows as plain, dense arrays, which a framework's tensors can carry. List i is
/// members[begin[i]] up to members[begin[i + 1]], and a place in `members` is called a slot.
/// Operators trust the contents, which must be as a map gave them.
template <class Space = host_space>
struct index_lists {
  /// Each list's first slot, and then the end of the last list.
  view<const std::int32_t, 1, Space> begin;
  /// The rows of each list in turn.
  view<const std::int32_t, 1, Space> members;
  /// Each member's tap. Only a convolution needs them.
  view<const std::int32_t, 1, Space> taps = {};
  /// The lists' numbers, with those that have similar taps together. It only affects speed, and may
  /// be empty.
  view<const std::int32_t, 1, Space> order = {};

  /// The number of lists.
  STRIDA_HOST_DEVICE std::int64_t count() const { return begin.extent(0) - 1; }
  /// The length of `members`, of which the lists may leave some unused.
  STRIDA_HOST_DEVICE std::int64_t slots() const { return members.extent(0); }

  // These read the arrays where they lie, and so are for kernels.
  /// Where a list begins in `members`.
  STRIDA_HOST_DEVICE std::int32_t first_slot(std::int64_t list) const { return begin.data()[list]; }
  /// Where it ends.
  STRIDA_HOST_DEVICE std::int32_t end_slot(std::int64_t list) const { return first_slot(list + 1); }
  /// The row in a slot.
  STRIDA_HOST_DEVICE std::int32_t member(std::int64_t slot) const { return members.data()[slot]; }
  /// The tap of that row.
  STRIDA_HOST_DEVICE std::int32_t tap(std::int64_t slot) const { return taps.data()[slot]; }
};

/// The name for `index_lists` that have their taps.
template <class Space = host_space>
using tap_lists = index_lists<Space>;

namespace detail {

/// Owns the arrays of an `index_lists`.
template <class Space>
struct list_storage {
  tensor<int32_t, 1, Space> begin = {};
  tensor<int32_t, 1, Space> members = {};
  tensor<int32_t, 1, Space> taps = {};
  tensor<int32_t, 1, Space> order = {};

  index_lists<Space> lists() const {
    return {begin.view(), members.view(), taps.view(), order.view()};
  }
};

/// The same lists, of which only the first `most` members count.
template <class Space>
struct capped_lists : index_lists<Space> {
  int64_t most = highest<int32_t>;

  STRIDA_HOST_DEVICE int32_t size(int64_t list) const {
    const int32_t all = this->end_slot(list) - this->first_slot(list);
    return all < most ? all : static_cast<int32_t>(most);
  }
};

/// `count` lists that lie in workspace.
template <class Space>
capped_lists<Space> lists_at(const int32_t* begin, int64_t count, const int32_t* members,
                             int64_t slots) {
  return {
      {dense_view<Space>(begin, dims<1>{count + 1}), dense_view<Space>(members, dims<1>{slots})}};
}

/// As std::iota, in blocks of a fixed size, which are what -O2 makes vectors of.
template <class Index>
void count_from(Index first, int64_t count, Index* out) {
  constexpr int block = 16;
  for (; count >= block; count -= block, first += block, out += block) {
    for (int i = 0; i < block; ++i) out[i] = first + i;
  }
  for (int i = 0; i < count; ++i) out[i] = first + i;
}

/// Refuses arrays that no map could have given.
template <class Space>
void check_lists(const char* operation, const index_lists<Space>& lists) {
  if (lists.begin.size() == 0 || !is_row_major(lists.begin))
    fail(operation, "begin", "a dense array of at least one offset", describe(lists.begin));
  if (!is_row_major(lists.members))
    fail(operation, "members", "a dense array", describe(lists.members));
}

/// A map that was never filled has no lists, and serves values with no rows. The one offset that
/// this gives it is never read.
template <class Space>
index_lists<Space> or_no_lists(index_lists<Space> lists) {
  if (lists.begin.size() == 0) lists.begin = dense_view<Space, const int32_t>(nullptr, dims<1>{1});
  return lists;
}

/// The lists' lengths, as an expression over their offsets.
template <class Offsets>
auto list_sizes(const Offsets& begin) {
  return begin.slice(0, 1, begin.size()) - begin.slice(0, 0, begin.size() - 1);
}

/// The shape rule of every reduction over lists: a row for each list.
template <class Shape>
Shape reduced_shape(const auto& values, const auto& begin) {
  return {begin[0] - 1, values[1]};
}

}  // namespace detail
}  // namespace strida
