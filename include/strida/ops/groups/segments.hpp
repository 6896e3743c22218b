#pragma once

// Rows sorted into groups by a key. A backend provides group_rows(context, keys, begin, members),
// which lists each group's rows in ascending order, and after the last group those that were
// dropped.

#include <strida/expr/arithmetic.hpp>
#include <strida/expr/assign.hpp>
#include <strida/ops/groups/index_lists.hpp>
#include <strida/ops/groups/row_keys.hpp>
#include <utility>

namespace strida {

/// The options of `make_segments` and `reserve_segments`.
struct segment_options {
  /// A row whose index is out of range then belongs to no group, and is no error. That pads a
  /// batch.
  bool drop_outside = false;
  /// The index never falls, which spares a GPU its sort. One that does is an error.
  bool sorted = false;
};

namespace detail {

/// Rows and groups are numbered in 32 bits, with one to spare for the rows that are dropped.
inline constexpr int64_t max_listed = highest<int32_t> - 1;

inline void check_listable(const char* operation, const char* argument, int64_t count) {
  if (count < 0 || count > max_listed) fail(operation, argument, "from 0 to 2^31 - 2", count);
}

template <class Index>
auto index_node(Index&& index) {
  static_assert(rank_of<Index> == 1 && holds_indices<Index>,
                "strida: an index must be a list of int32_t or int64_t");
  return to_node_of_rank<1>(std::forward<Index>(index));
}

}  // namespace detail

/// Which rows belong to which group. Built once, it serves forward and backward for any values.
template <class Space = host_space>
class segments {
 public:
  segments() = default;
  segments(detail::list_storage<Space> storage, const segment_options& options)
      : storage_(std::move(storage)), options_(options) {}

  /// The lists of each group's rows, in ascending order.
  index_lists<Space> lists() const& {
    if (storage_.begin.size() == 0)
      detail::fail("segments", "groups", "ones from make_segments", "ones that were moved from");
    return storage_.lists();
  }
  void lists() const&& = delete;  // They would outlive the memory.

  /// The options that the groups were made with.
  const segment_options& options() const { return options_; }

 private:
  friend struct detail::storage_access;
  detail::list_storage<Space> storage_;
  segment_options options_;
};

/// Returns `segments` with room for `rows` rows in `count` groups, which are empty until
/// `update_segments` fills them.
template <detail::executor Executor>
auto reserve_segments(Executor& ex, std::int64_t rows, std::int64_t count,
                      const segment_options& options = {}) {
  detail::check_listable("make_segments", "rows", rows);
  detail::check_listable("make_segments", "count", count);
  detail::list_storage<typename Executor::space> storage{empty<std::int32_t>(ex, {count + 1}),
                                                         empty<std::int32_t>(ex, {rows})};
  assign(ex, storage.begin, 0);
  return segments(std::move(storage), options);
}

/// Puts row i of reserved `groups` in group index(i), without allocating or waiting. `index` is
/// (rows) of int32_t or int64_t.
template <detail::executor Executor, detail::expression Index>
void update_segments(Executor& ex, segments<typename Executor::space>& groups, const Index& index) {
  const auto node = detail::index_node(index);
  const int64_t rows = groups.lists().slots();
  if (node.shape()[0] != rows)
    detail::fail("update_segments", "index", detail::join("the ", rows, " reserved rows"),
                 node.shape());
  auto& storage = detail::storage_access::storage(groups);
  detail::run_on<decltype(node)>(ex, [&](auto& context) {
    auto tree = node;
    const detail::row_keys keys({"make_segments", "index", groups.lists().count()},
                                detail::materialize(context, tree), groups.options().drop_outside,
                                groups.options().sorted);
    group_rows(context, keys, storage.begin.data(), storage.members.data());
  });
}

/// Returns `segments` of `count` groups, with row i in group index(i). `index` is (rows) of int32_t
/// or int64_t, and an entry out of range is an error unless the options drop it.
template <detail::executor Executor, detail::expression Index>
auto make_segments(Executor& ex, const Index& index, std::int64_t count,
                   const segment_options& options = {}) {
  auto groups = reserve_segments(ex, detail::index_node(index).shape()[0], count, options);
  update_segments(ex, groups, index);
  return groups;
}

}  // namespace strida
