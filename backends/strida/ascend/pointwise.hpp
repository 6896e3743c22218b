#pragma once

// Lowers flat trees and reductions to aclnn calls.

#include <strida/ascend/arithmetic.hpp>
#include <strida/ascend/host_mirror.hpp>
#include <strida/expr/generators.hpp>
#include <vector>

namespace strida::detail::ascend {

/// Whether `stored_as` follows `convert`. Nothing in CANN saturates a wide integer.
template <class To, class From>
inline constexpr bool converts =
    !wide_unsigned<To> && !wide_unsigned<From> &&
    (floating<To> || sizeof(To) < 4 || (!floating<From> && sizeof(To) >= sizeof(compute_t<From>)));

template <class Function>
inline constexpr const char* name_of = Function::name;
template <class Function, std::size_t By>
inline constexpr const char* name_of<fn::partial<Function, By>> = Function::name;

/// The name of a function in a flat tree that has no lowering, or null.
template <class Flat>
inline constexpr const char* obstacle_in = nullptr;
template <class T, int Rank, class Function, class... Args>
inline constexpr const char* obstacle_in<pointwise<T, Rank, Function, Args...>> = [] {
  bool lowers =
      requires(context& ctx, Function function, std::conditional_t<true, operand, Args>... args) {
        lower(ctx, function, {}, args...);
      };
  if constexpr (std::is_same_v<Function, fn::cast>)
    lowers = ((is_scalar<Args> || converts<T, typename Args::value_type>)&&...);
  if (wide_unsigned<T> || ((!is_scalar<Args> && wide_unsigned<typename Args::value_type>) || ...))
    lowers = false;
  const char* found = lowers ? nullptr : name_of<Function>;
  ((found = found != nullptr ? found : obstacle_in<Args>), ...);
  return found;
}();

/// A flat tree's values as `Real`.
template <class Real, class Flat>
operand value_of(context& ctx, const Flat& flat, const device_array& wanted = {}) {
  using T = typename Flat::value_type;
  if constexpr (is_scalar<Flat>) {
    return number::of(type_of<Real>(), convert<Real>(flat.value));
  } else if constexpr (is_view<Flat>) {
    return converted(ctx, flat, type_of<Real>(), wanted);
  } else {
    const operand result = flat.args.apply([&]<class... Args>(const Args&... args) -> operand {
      if constexpr (std::is_same_v<decltype(flat.function), fn::cast>) {
        const operand x = value_of<compute_t<
            std::conditional_t<(is_scalar<Args> && ...), T, typename Args::value_type>>...>(
            ctx, args...);
        return stored_as(ctx, type_of<T>(), as_array(ctx, x), wanted);
      } else {
        return lower(ctx, flat.function, wanted, value_of<compute_t<T>>(ctx, args)...);
      }
    });
    return converted(ctx, as_array(ctx, result), type_of<Real>());
  }
}

template <class Out, class Flat>
void evaluate(context& ctx, const Out& out, const Flat& flat) {
  using T = typename Out::value_type;
  using real = compute_t<std::conditional_t<is_scalar<Flat> && !std::is_same_v<T, bool>, T,
                                            typename Flat::value_type>>;
  if constexpr (std::is_same_v<Flat, view<const T, Flat::rank, space>>) {
    copy(ctx, out, flat);
  } else if constexpr (obstacle_in<Flat> == nullptr && converts<T, real>) {
    const device_array target = out;
    copy(ctx, target,
         stored_as(ctx, target.type, as_array(ctx, value_of<real>(ctx, flat, target)), target));
  } else {
    host_mirror host(ctx, obstacle_in<Flat> != nullptr ? obstacle_in<Flat> : "cast",
                     "only + - * /, relu, sums and casts that need not saturate a 32- or 64-bit "
                     "integer are lowered to it");
    const auto result = host.make<T>(out.shape());
    const auto tree = host.fetch(flat);
    host.run([&](auto& cpu) { evaluate(cpu, result, tree); });
    copy(ctx, out, host.send(result));
  }
}

/// Stores an operator's result, which is in device memory, with the tree above it.
template <class Real, class Out, class Epilogue, class Values>
void deliver(context& ctx, const destination<Real, Out, Epilogue>& target, const Values& values) {
  evaluate(ctx, target.out, substitute(target.epilogue, to_node(values)));
}

template <class Out, class Values>
void deliver(context& ctx, const gradient_target<Out>& target, const Values& values) {
  deposit(ctx, target, to_node(values));
}

template <class Values>
void deliver(context&, no_gradient, const Values&) {}

/// Where an operator should compute its result: in the output itself, if nothing follows.
template <class Real, class Target, int Rank>
view<Real, Rank, space> room_for(context& ctx, [[maybe_unused]] const Target& target,
                                 const dims<Rank>& shape) {
  if constexpr (requires {
                  { target.out } -> std::same_as<const view<Real, Rank, space>&>;
                }) {
    bool unchanged = false;
    if constexpr (requires { target.epilogue; }) {
      unchanged = is_fused_result<decltype(target.epilogue)>;
    } else {
      unchanged = !target.accumulate;
    }
    if (unchanged && is_row_major(target.out) && device_array(target.out).misalignment() == 0)
      return target.out;
  }
  return temporary<Real>(ctx, shape);
}

/// A node's values, stretched to `shape`, as `Real` and with no negative stride.
template <class Real, class Node, int Rank>
device_array argument(context& ctx, Node& node, const dims<Rank>& shape) {
  return converted(ctx, materialize(ctx, node, shape), type_of<Real>());
}

/// A ramp is a table of constants, so affine_grid is arithmetic that CANN can run.
template <class T, class Real, class Out, class Epilogue>
void forward(context& ctx, const ramp_op<T>& op, const destination<Real, Out, Epilogue>& target) {
  std::vector<Real> table(op.count);
  for (int64_t i = 0; i < op.count; ++i) table[i] = op.forward(dims<1>{i});
  deliver(ctx, target, uploaded(ctx, table));
}

template <class Reducer, class Target, class Flat, int Rank>
void reduce_into(context& ctx, const Reducer& reducer, const Target& target, const Flat& flat,
                 const dims<Rank>& shape) {
  using result = typename Reducer::result;
  if constexpr (std::is_same_v<Reducer, sum_reducer<result>> &&
                !wide_unsigned<typename Flat::value_type>) {
    const auto sums = temporary<result>(ctx, target.out.shape());
    operand total = number::of(type_of<result>(), 0);
    if (product(shape) > 0)
      total = sums_of(ctx, argument<result>(ctx, flat, shape), extents_of(sums.shape()));
    if (reducer.divisor != 1)
      total = lower(ctx, fn::divide{}, sums, total, total.like(reducer.divisor));
    copy(ctx, sums, as_array(ctx, total));
    deliver(ctx, target, sums);
  } else {
    host_mirror host(ctx, "reduction", "only sums and means are lowered to it");
    const auto results = host.make<result>(target.out.shape());
    const auto tree = host.fetch(flat);
    host.run(
        [&](auto& cpu) { reduce_into(cpu, reducer, plain_destination(results), tree, shape); });
    deliver(ctx, target, host.send(results));
  }
}

}  // namespace strida::detail::ascend
