#pragma once

// `repeat` with a count for each element.

#include <cstdint>
#include <strida/expr/copy.hpp>
#include <strida/expr/rearrange.hpp>
#include <strida/expr/statistics.hpp>
#include <strida/ops/groups/take.hpp>
#include <strida/ops/ranking/searchsorted.hpp>
#include <strida/ops/scans/cumsum.hpp>
#include <utility>

namespace strida {

/// Element i of `x` along `axis`, counts(i) times, up to an extent of `size`. Zeros follow the
/// last, and a negative count is 0.
template <detail::expression X, detail::expression Counts>
auto repeat(X&& x, Counts&& counts, int axis, std::int64_t size) {
  static_assert(detail::rank_of<Counts> == 1 && !detail::floating<detail::value_t<Counts>>,
                "strida::repeat: the counts must be a list of integers");
  axis = detail::checked_axis("repeat", axis, detail::rank_of<X>);
  detail::check_same_shape("repeat", "counts", counts.shape(), dims<1>{x.shape()[axis]});
  detail::check_shape("repeat", "size", dims<1>{size});
  const auto ends = cumsum(clamp(cast<std::int64_t>(std::forward<Counts>(counts)), 0, size), 0);
  const auto sources = searchsorted(ends, arange(size), search_side::right);
  return moveaxis(take(moveaxis(std::forward<X>(x), axis, 0), sources), 0, axis);
}

/// Returns all of that, whose extent is the sum of the counts. None may be negative.
template <detail::executor Executor, detail::expression X, detail::expression Counts>
auto repeat(Executor& ex, const X& x, const Counts& counts, int axis) {
  if (item(ex, any(counts < 0)))
    detail::fail("repeat", "counts", "none below 0", item(ex, min(counts)));
  // In double, the sum cannot wrap.
  return eval(ex, repeat(x, counts, axis, item(ex, cast<std::int64_t>(sum(cast<double>(counts))))));
}

}  // namespace strida
