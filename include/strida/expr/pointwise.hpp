#pragma once

// Builds pointwise nodes: their type, by promotion, and their shape, by broadcasting.

#include <strida/expr/node.hpp>
#include <string>

namespace strida::detail {

/// The promoted type of the arguments that are not numbers, or void if all are.
template <class... Args>
struct strong_type {
  using type = void;
};
template <class First, class... Rest>
struct strong_type<First, Rest...> {
  static auto pick() {
    using others = typename strong_type<Rest...>::type;
    if constexpr (is_scalar<First>) {
      return std::type_identity<others>{};
    } else if constexpr (std::is_void_v<others>) {
      return std::type_identity<typename First::value_type>{};
    } else {
      return std::type_identity<promote_t<typename First::value_type, others>>{};
    }
  }
  using type = typename decltype(pick())::type;
};

/// Numbers do not widen a result, except that a fraction makes integers float.
template <class... Args>
auto result_type() {
  using strong = typename strong_type<Args...>::type;
  if constexpr (std::is_void_v<strong>) {
    return double{};
  } else if constexpr (!floating<strong> && (floating<typename Args::value_type> || ...)) {
    return float{};
  } else {
    return strong{};
  }
}

template <int Rank, class... Shapes>
dims<Rank> broadcast_shapes(const char* operation, const Shapes&... shapes) {
  dims<Rank> common;
  for (int axis = 0; axis < Rank; ++axis) common[axis] = 1;
  const auto stretch = [&]<int From>(const dims<From>& shape) {
    for (int axis = 0; axis < From; ++axis) {
      if (shape[axis] != 1) common[axis + Rank - From] = shape[axis];
    }
  };
  (stretch(shapes), ...);
  if (!(broadcasts_to(shapes, common) && ...)) {
    std::string got;
    ((got += join(got.empty() ? "" : " and ", shapes)), ...);
    fail(operation, "operands", "shapes that broadcast together", got);
  }
  if (!(same_shape(shapes, common) || ...)) check_shape(operation, "result", common);
  return common;
}

template <class T, class Function, class... Args>
auto make_typed_pointwise(const Function& function, const Args&... args) {
  using node = pointwise<T, Function, Args...>;
  return node{{},
              function,
              make_pack(args...),
              broadcast_shapes<node::rank>(Function::name, args.shape()...)};
}

template <class Function, class... Operands>
auto make_pointwise(const Function& function, Operands&&... operands) {
  using result = decltype(result_type<node_t<Operands>...>());
  static_assert(floating<result>, "strida: arithmetic needs a floating operand; use cast<float>");
  return make_typed_pointwise<result>(function, to_node(std::forward<Operands>(operands))...);
}

}  // namespace strida::detail
