#pragma once

// aclnnTopk does not say how it breaks ties, so `topk` is the start of a stable sort.

#include <strida/ascend/executor.hpp>
#include <strida/ops/ranking/searchsorted.hpp>
#include <strida/ops/ranking/topk.hpp>

namespace strida::detail::ascend {

struct sorted_lines {
  operand values;
  operand places;  // int64
};

/// Along the last axis, with equal values in their order.
inline sorted_lines sort_lines(const operand& x, bool descending) {
  sorted_lines sorted{x.room(x.array.shape),
                      {*x.ctx, x.ctx->scratch(data_type::int64, x.array.shape)}};
  launch(x, &cann::aclnnSort, x.array, true, int64_t{x.array.rank() - 1}, descending,
         sorted.values.array, sorted.places.array);
  return sorted;
}

/// As int64. The two have one type.
inline operand places_among(const operand& sorted, const operand& values, bool after_equals) {
  const device_array places = values.ctx->scratch(data_type::int64, values.array.shape);
  launch(values, &cann::aclnnSearchSorted, sorted.array, values.array, false, after_equals, nullptr,
         places);
  return {*values.ctx, places};
}

template <class T>
operand computed(const topk_op<T>& op, const operand& result, const operand& lines) {
  const int64_t k = result.extent(1), found = std::min(k, lines.extent(1));
  store(result.slice(1, 0, found),
        sort_lines(lines, op.largest).places.slice(1, 0, found).as(result.type()));
  if (found < k) store(result.slice(1, found, k - found), -1);
  return result;
}

template <class T>
double value_when_empty(context&, const topk_op<T>&) {
  return -1;
}

template <class Common, bool Tests>
operand computed(const searchsorted_op<Common, Tests>& op, const operand&, const operand& sorted,
                 const operand& values) {
  const operand list = sorted.as(type_of<Common>()), x = values.as(type_of<Common>());
  if (!Tests) return places_among(list, x, op.after_equals);
  return ((places_among(list, x, false) < places_among(list, x, true)) & (x == x))
      .as(data_type::int64);
}

}  // namespace strida::detail::ascend
