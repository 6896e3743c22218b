#pragma once

#include <strida/expr/operator.hpp>
#include <utility>

namespace strida {
namespace detail {

template <class Real>
struct gather_op : operator_base<schedule::generic> {
  using real = Real;
  static constexpr const char* name = "gather";
  static constexpr bool fuses(int) { return true; }

  int axis;

  template <int Rank, class X, class Indices>
  STRIDA_HOST_DEVICE Real forward(dims<Rank> at, const X& x, const Indices& indices) const {
    return move(at, indices[at], x.shape()) ? static_cast<Real>(x[at]) : 0;
  }

  template <int Rank, class X, class Indices, class Gradient, class Unused>
  STRIDA_HOST_DEVICE void backward(dims<Rank> at, Real upstream, const X& x, const Indices& indices,
                                   const Gradient& gradient, const Unused&) const {
    if (move(at, indices[at], x.shape())) gradient.add(at, upstream);
  }

  /// Whether there is such an element. The loop lets a GPU keep `at` in registers.
  template <int Rank>
  STRIDA_HOST_DEVICE bool move(dims<Rank>& at, int64_t index, const dims<Rank>& shape) const {
    int64_t extent = 0;
    STRIDA_UNROLL
    for (int each = 0; each < Rank; ++each) {
      at[each] = each == axis ? index : at[each];
      extent = each == axis ? shape[each] : extent;
    }
    return index >= 0 && index < extent;
  }
};

}  // namespace detail

/// As `torch.gather`: the result has the shape of `indices`, which give each element's place along
/// `axis` in `x`. An index that is outside, such as the -1 that pads a selection, gives 0.
template <detail::expression X, detail::expression Indices>
auto gather(X&& x, int axis, Indices&& indices) {
  constexpr int rank = detail::rank_of<X>;
  static_assert(rank > 0 && detail::rank_of<Indices> == rank && detail::holds_indices<Indices>,
                "strida::gather: the indices must be int32_t or int64_t, with the rank of x");
  using T = detail::value_t<X>;
  const auto source = detail::to_node(std::forward<X>(x));
  const auto places = detail::to_node_of_rank<rank>(std::forward<Indices>(indices));
  axis = detail::checked_axis("gather", axis, rank);
  for (int other = 0; other < rank; ++other) {
    if (other != axis && places.shape()[other] > source.shape()[other]) {
      detail::fail("gather", "indices",
                   detail::join("a shape within ", source.shape(), " but for axis ", axis),
                   places.shape());
    }
  }
  return detail::make_typed_operation<T, detail::compute_t<T>>(
      detail::gather_op<detail::compute_t<T>>{{}, axis}, places.shape(), source, places);
}

}  // namespace strida
