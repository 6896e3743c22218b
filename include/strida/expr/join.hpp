#pragma once

// concat and stack.

#include <strida/expr/generators.hpp>
#include <strida/expr/logic.hpp>
#include <strida/expr/operator.hpp>
#include <strida/expr/views.hpp>
#include <utility>

namespace strida {
namespace detail {

/// Each piece is computed straight into its part of the output. With `Coordinates`, every piece
/// has extent 1 along the axis, and a reader computes them all and picks one. That keeps a stack of
/// a point's coordinates out of memory.
template <class T, bool Coordinates>
struct concat_op : operator_base<schedule::composite> {
  static constexpr const char* name = "concat";
  static constexpr bool has_flat_form = Coordinates;

  int axis;

  template <class Context, class Destination, class... Pieces>
  void lower(Context& context, const Destination& target, Pieces&... pieces) const {
    (validate_tree(context, pieces), ...);
    int64_t start = 0;
    const auto place = [&](const auto& piece) {
      const auto part = along_axis(target.out.shape(), axis, start, piece.shape()[axis]);
      start += part.shape[axis];
      auto tree = substitute(remap_operand(target.epilogue, part), piece);
      if (part.shape[axis] > 0) run_tree(context, part(target.out), tree);
    };
    (place(pieces), ...);
  }

  template <class Context, class First, class... Rest>
  auto flat(Context& context, First& first, Rest&... rest) const {
    auto ramp = strida::arange<float>(1 + sizeof...(Rest));
    const auto numbers = remap(flatten(context, ramp),
                               insert_axes<First::rank>(ramp.shape(), ~(1U << unsigned(axis))));
    return pick<0>(context, numbers, first, rest...);
  }

  template <std::size_t Index, class Context, class Upstream, class... Pieces>
  auto pull_back(Context&, const Upstream& upstream, Pieces&... pieces) const {
    const dims<std::max({Pieces::rank...})> shapes[] = {pieces.shape()...};
    int64_t start = 0;
    for (std::size_t i = 0; i != Index; ++i) start += shapes[i][axis];
    return remap_operand(upstream, along_axis(shapes[Index], axis, start, shapes[Index][axis]));
  }

 private:
  template <int Number, class Context, class Numbers, class First, class... Rest>
  static auto pick(Context& context, const Numbers& numbers, First& first, Rest&... rest) {
    const auto values = as_declared<T, typename First::value_type>(flatten(context, first));
    if constexpr (sizeof...(Rest) == 0) {
      return values;
    } else {
      return make_typed_pointwise<T>(fn::where{}, numbers == Number, values,
                                     pick<Number + 1>(context, numbers, rest...));
    }
  }
};

template <bool Coordinates, class First, class... Rest>
auto make_concat(const char* name, int axis, const First& first, const Rest&... rest) {
  static_assert(((Rest::rank == First::rank) && ...), "strida: the pieces must have one rank");
  using T = common_t<First, Rest...>;
  axis = checked_axis(name, axis, First::rank);
  dims<First::rank> shape = first.shape();
  for (dims<First::rank> other : std::initializer_list<dims<First::rank>>{rest.shape()...}) {
    const dims<First::rank> given = other;
    shape[axis] += other[axis];
    other[axis] = shape[axis];
    if (other == shape) continue;
    fail(name, "pieces", join("shapes that differ only along axis ", axis),
         join(first.shape(), " and ", given));
  }
  return make_typed_operation<T, compute_t<T>>(concat_op<T, Coordinates>{{}, axis}, shape, first,
                                               rest...);
}

}  // namespace detail

/// The pieces, one after another along `axis`.
template <detail::expression First, detail::expression... Rest>
auto concat(int axis, First&& first, Rest&&... rest) {
  return detail::make_concat<false>("concat", axis, detail::to_node(std::forward<First>(first)),
                                    detail::to_node(std::forward<Rest>(rest))...);
}

/// The pieces, broadcast together, side by side along a new axis number `axis`.
template <detail::expression... Pieces>
  requires(sizeof...(Pieces) > 0)
auto stack(int axis, Pieces&&... pieces) {
  const auto shape = detail::broadcast_shapes("stack", pieces.shape()...);
  axis = detail::checked_axis("stack", axis, std::max({detail::rank_of<Pieces>...}) + 1);
  return detail::make_concat<sizeof...(Pieces) <= 3>(
      "stack", axis, unsqueeze(broadcast(std::forward<Pieces>(pieces), shape), axis)...);
}

}  // namespace strida
