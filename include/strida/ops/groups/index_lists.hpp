#pragma once

#include <cstdint>
#include <strida/core/overlap.hpp>
#include <strida/core/view.hpp>

namespace strida {

/// Part of a map as plain arrays, which a framework's tensors can carry. List i is
/// members[begin[i]] up to members[begin[i + 1]]. Operators trust the contents, which must be as a
/// map gave them.
template <class Space = host_space>
struct index_lists {
  view<const std::int32_t, 1, Space> begin;
  view<const std::int32_t, 1, Space> members;
};

namespace detail {

/// How many lists there are. Refuses arrays that no map could have given.
template <class Space>
int64_t checked_count(const char* operation, const index_lists<Space>& lists) {
  if (lists.begin.size() == 0 || !is_row_major(lists.begin))
    fail(operation, "begin", "a dense array of at least one offset", describe(lists.begin));
  if (!is_row_major(lists.members))
    fail(operation, "members", "a dense array", describe(lists.members));
  return lists.begin.size() - 1;
}

}  // namespace detail
}  // namespace strida
