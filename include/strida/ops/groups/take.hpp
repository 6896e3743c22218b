#pragma once

#include <strida/expr/operator.hpp>
#include <utility>

namespace strida {
namespace detail {

template <class Real>
struct take_op : operator_base<schedule::generic> {
  using real = Real;
  static constexpr const char* name = "take";
  static constexpr bool fuses(int) { return true; }

  template <int Rank, class Rows, class Indices>
  STRIDA_HOST_DEVICE Real forward(dims<Rank> at, const Rows& rows, const Indices& indices) const {
    at[0] = indices(at[0]);
    return at[0] >= 0 && at[0] < rows.extent(0) ? static_cast<Real>(rows[at]) : 0;
  }

  template <int Rank, class Rows, class Indices, class Gradient, class Unused>
  STRIDA_HOST_DEVICE void backward(dims<Rank> at, Real upstream, const Rows& rows,
                                   const Indices& indices, const Gradient& gradient,
                                   const Unused&) const {
    at[0] = indices(at[0]);
    if (at[0] >= 0 && at[0] < rows.extent(0)) gradient.add(at, upstream);
  }
};

}  // namespace detail

/// Takes `rows` (N, ...) at `indices` (K), and gives (K, ...). Row i of the result is row
/// indices(i), or zeros if there is no such row, as for the -1 that pads a selection.
template <detail::expression Rows, detail::expression Indices>
auto take(Rows&& rows, Indices&& indices) {
  static_assert(
      detail::rank_of<Rows> > 0 && detail::rank_of<Indices> == 1 && detail::holds_indices<Indices>,
      "strida::take: it takes rows, and a list of int32_t or int64_t");
  using T = detail::value_t<Rows>;
  const auto source = detail::to_node(std::forward<Rows>(rows));
  const auto list = detail::to_node_of_rank<1>(std::forward<Indices>(indices));
  auto shape = source.shape();
  shape[0] = list.shape()[0];
  return detail::make_typed_operation<T, detail::compute_t<T>>(
      detail::take_op<detail::compute_t<T>>{}, shape, source, list);
}

}  // namespace strida
