#pragma once

// Builds pointwise nodes: their type, by promotion, and their shape, by broadcasting.

#include <strida/expr/node.hpp>
#include <strida/expr/tags.hpp>
#include <string>
#include <utility>

namespace strida::detail {

/// The promoted type of the arguments that are not numbers, or bool, the weakest, if all are.
template <class... Args>
struct strong_type {
  using type = bool;
};
template <class First, class... Rest>
struct strong_type<First, Rest...> {
  using type = promote_t<std::conditional_t<is_scalar<First>, bool, typename First::value_type>,
                         typename strong_type<Rest...>::type>;
};

/// Numbers do not widen a result, except that a fraction makes integers float, and a whole number
/// makes booleans int64_t.
template <class... Args>
auto common_type() {
  using strong = typename strong_type<Args...>::type;
  if constexpr (!floating<strong> && (floating<typename Args::value_type> || ...)) {
    return float{};
  } else if constexpr (std::same_as<strong, bool> && (is_scalar<Args> || ...)) {
    return int64_t{};
  } else {
    return strong{};
  }
}

template <class... Operands>
using common_t = decltype(common_type<node_t<Operands>...>());

template <class T>
using at_least_float_t = std::conditional_t<floating<T>, T, float>;

template <int... Ranks>
[[noreturn, gnu::cold, gnu::noinline]] void fail_broadcast(const char* operation,
                                                           const dims<Ranks>&... shapes) {
  std::string got;
  ((got = join(got, got.empty() ? "" : " and ", shapes)), ...);
  fail(operation, "operands", "shapes that broadcast together", got);
}

template <int... Ranks>
auto broadcast_shapes(const char* operation, const dims<Ranks>&... shapes) {
  constexpr int rank = std::max({Ranks...});
  dims<rank> common;
  for (int axis = 0; axis < rank; ++axis) common[axis] = 1;
  const auto stretch = [&]<int From>(const dims<From>& shape) {
    for (int axis = 0; axis < From; ++axis) {
      if (shape[axis] != 1) common[axis + rank - From] = shape[axis];
    }
  };
  (stretch(shapes), ...);
  if (!(broadcasts_to(shapes, common) && ...)) fail_broadcast(operation, shapes...);
  if (!(same_shape(shapes, common) || ...)) check_shape(operation, "result", common);
  return common;
}

/// Refuses a whole number that `Work` does not hold, since it would saturate.
template <class Work, class Arg>
void check_number([[maybe_unused]] const char* operation, [[maybe_unused]] const Arg& arg) {
  if constexpr (is_scalar<Arg> && !floating<typename Arg::value_type>) {
    if (std::in_range<Work>(arg.value)) return;
    fail(operation, "number",
         join("one that the operands' ", 8 * sizeof(Work), "-bit ",
              std::is_signed_v<Work> ? "" : "unsigned ", "type holds"),
         arg.value);
  }
}

template <class T, class Function, class... Args>
auto make_typed_pointwise(const Function& function, const Args&... args) {
  using work = typename fn::work_type<T, Function>::type;
  if constexpr (std::derived_from<Function, fn::bitwise> ||
                (wide_unsigned<work> && !std::same_as<Function, fn::cast>))
    (check_number<work>(Function::name, args), ...);
  return pointwise<T, std::max({Args::rank...}), Function, Args...>{
      {}, function, make_pack(args...), broadcast_shapes(Function::name, args.shape()...)};
}

/// For a function whose result has the operands' type. Booleans count as int64_t.
template <class Function, class... Operands>
auto make_arithmetic(const Function& function, Operands&&... operands) {
  using common = common_t<Operands...>;
  return make_typed_pointwise<std::conditional_t<std::same_as<common, bool>, int64_t, common>>(
      function, to_node(std::forward<Operands>(operands))...);
}

/// For a function that gives floats for integers.
template <class Function, class... Operands>
auto make_floating(const Function& function, Operands&&... operands) {
  return make_typed_pointwise<at_least_float_t<common_t<Operands...>>>(
      function, to_node(std::forward<Operands>(operands))...);
}

/// Two operands, not both numbers.
template <class A, class B>
concept operand_pair = operand<A> && operand<B> && (expression<A> || expression<B>);

}  // namespace strida::detail
