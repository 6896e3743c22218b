#pragma once

// `gather`'s transpose. It sorts nothing, so it suits an index that each element has for itself.

#include <strida/expr/gather.hpp>
#include <strida/ops/groups/row_keys.hpp>
#include <utility>

namespace strida {
namespace detail {

template <class Shape>
Shape scatter_sum_shape(Shape values, int axis, const auto& count) {
  values[axis] = count;
  return values;
}

struct scatter_sum_op : operator_base<schedule::tuned> {
  static constexpr const char* name = "scatter_sum";
  static constexpr bool gradient_reads(std::size_t, std::size_t argument) { return argument == 1; }

  int axis;
  int64_t count;

  /// A refusal names the place along `axis`.
  key_range range() const { return {name, "indices", count}; }

  /// Each value's gradient is that of its sum.
  template <class Context, int Rank, class Upstream, class Target, class Indices>
  void give_gradient(Context& context, const dims<Rank>& shape, const Upstream& d_out,
                     const Target& target, Indices& indices) const {
    auto gathered = strida::gather(materialize(context, d_out, shape), axis,
                                   materialize(context, indices).broadcast(target.out.shape()));
    deposit(context, target, flatten(context, gathered));
  }
};

}  // namespace detail

/// Adds each element of `values` to the place along `axis` that `indices` names, as
/// `Tensor.scatter_add_` does on zeros. The indices stretch to the shape of `values`, and must lie
/// below `count`. The result has that shape, but for `count` along `axis`.
template <detail::expression Values, detail::expression Indices>
auto scatter_sum(Values&& values, int axis, Indices&& indices, std::int64_t count) {
  using op = detail::scatter_sum_op;
  constexpr int rank = detail::rank_of<Values>;
  static_assert(rank > 0 && detail::floating<detail::value_t<Values>>,
                "strida::scatter_sum: the values must be floating, with at least one axis");
  static_assert(detail::rank_of<Indices> == rank && detail::holds_indices<Indices>,
                "strida::scatter_sum: the indices must be int32_t or int64_t, of the values' rank");
  const auto terms = detail::to_node(std::forward<Values>(values));
  const auto places = detail::to_node_of_rank<rank>(std::forward<Indices>(indices));
  axis = detail::checked_axis(op::name, axis, rank);
  // An empty result is never computed, so no kernel would see that these indices are outside.
  const int least = detail::product(terms.shape()) > 0 ? 1 : 0;
  if (count < least) detail::fail(op::name, "count", detail::join("at least ", least), count);
  for (int each = 0; each < rank; ++each) {
    if (places.shape()[each] != terms.shape()[each] && places.shape()[each] != 1) {
      detail::fail(op::name, "indices", detail::join("a shape that stretches to ", terms.shape()),
                   places.shape());
    }
  }
  return detail::make_typed_operation<detail::value_t<Values>, detail::real_t<Values>>(
      op{{}, axis, count}, detail::scatter_sum_shape(terms.shape(), axis, count), terms, places);
}

}  // namespace strida
