#pragma once

// Lowers flat trees to aclnn calls.

#include <strida/ascend/functions.hpp>
#include <strida/ascend/host_mirror.hpp>
#include <strida/expr/generators.hpp>
#include <string>
#include <vector>

namespace strida::detail::ascend {

/// Whether `stored_as` follows `convert`. Nothing in CANN saturates a wide integer.
template <class To, class From>
inline constexpr bool converts =
    !wide_unsigned<To> && !wide_unsigned<From> &&
    (floating<To> || sizeof(To) < 4 || (!floating<From> && sizeof(To) >= sizeof(compute_t<From>)));

/// The function that a derivative belongs to, or itself.
template <class Function>
struct primal {
  using type = Function;
};
template <class Function, std::size_t By>
struct primal<fn::partial<Function, By>> : primal<Function> {};

/// The name of a function in a flat tree that has no lowering, or null.
template <class Flat>
inline constexpr const char* obstacle_in = nullptr;
template <class T, int Rank, class Function, class... Args>
inline constexpr const char* obstacle_in<pointwise<T, Rank, Function, Args...>> = [] {
  using function = typename primal<Function>::type;
  bool lowers =
      !fn::is_users<function> && !one_of<function, fn::shift_left, fn::shift_right, fn::focal>;
  if constexpr (std::is_same_v<Function, fn::cast>)
    lowers = ((is_scalar<Args> || converts<T, typename Args::value_type>)&&...);
  if (wide_unsigned<T> || ((!is_scalar<Args> && wide_unsigned<typename Args::value_type>) || ...))
    lowers = false;
  const char* found = lowers ? nullptr : function::name;
  ((found = found != nullptr ? found : obstacle_in<Args>), ...);
  return found;
}();

/// Whether every chip runs a flat tree's functions on every type. The CPU's loop for it then need
/// not be compiled.
template <class Flat>
inline constexpr bool runs_anywhere = true;
template <class T, int Rank, class Function, class... Args>
inline constexpr bool runs_anywhere<pointwise<T, Rank, Function, Args...>> =
    one_of<typename primal<Function>::type, fn::add, fn::subtract, fn::negate, fn::multiply,
           fn::divide, fn::square, fn::relu, fn::stretch, fn::detach, fn::cast> &&
    (runs_anywhere<Args> && ...);

/// `lower`, with the function's name on any obstacle.
template <class Function, class... Operands>
operand lower_by_name(const Function& function, const device_array& wanted,
                      const Operands&... operands) {
  try {
    return lower(function, wanted, operands...);
  } catch (obstacle& found) {
    found.function = primal<Function>::type::name;
    throw;
  }
}

/// A flat tree's values as `Real`.
template <class Real, class Flat>
operand value_of(context& ctx, const Flat& flat, const device_array& wanted = {}) {
  using T = typename Flat::value_type;
  if constexpr (is_scalar<Flat>) {
    return {ctx, number::of(type_of<Real>(), convert<Real>(flat.value))};
  } else if constexpr (is_view<Flat>) {
    return {ctx, converted(ctx, flat, type_of<Real>(), wanted)};
  } else {
    using function = decltype(flat.function);
    using work = typename fn::work_type<T, function>::type;
    const operand result =
        flat.args.apply([&]<class First, class... Rest>(
                            const First& first, [[maybe_unused]] const Rest&... rest) -> operand {
          using given = std::conditional_t<is_scalar<First>, T, typename First::value_type>;
          if constexpr (std::is_same_v<function, fn::cast>) {
            const device_array x = as_array(value_of<compute_t<given>>(ctx, first));
            return {ctx, stored_as(ctx, type_of<T>(), x, wanted)};
          } else {
            constexpr bool is_condition = std::is_same_v<function, fn::where> && !is_scalar<First>;
            return lower_by_name(flat.function, wanted,
                                 value_of<std::conditional_t<is_condition, bool, work>>(ctx, first),
                                 value_of<work>(ctx, rest)...);
          }
        });
    const device_array values = as_array(result.beside({ctx, number::of(type_of<work>(), 0)}));
    return {ctx, converted(ctx, values, type_of<Real>())};
  }
}

template <class Out, class Flat>
void evaluate_through_host(context& ctx, const char* function, const std::string& cause,
                           const Out& out, const Flat& flat) {
  host_mirror host(ctx, function, cause);
  const auto result = host.make<typename Out::value_type>(out.shape());
  const auto tree = host.fetch(flat);
  host.run([&](auto& cpu) { evaluate(cpu, result, tree); });
  copy(ctx, out, host.send(result));
}

template <class Out, class Flat>
void evaluate(context& ctx, const Out& out, const Flat& flat) {
  using T = typename Out::value_type;
  using real = compute_t<std::conditional_t<is_scalar<Flat> && !std::is_same_v<T, bool>, T,
                                            typename Flat::value_type>>;
  if constexpr (std::is_same_v<Flat, view<const T, Flat::rank, space>>) {
    copy(ctx, out, flat);
  } else if constexpr (obstacle_in<Flat> != nullptr || !converts<T, real>) {
    evaluate_through_host(ctx, obstacle_in<Flat> != nullptr ? obstacle_in<Flat> : "cast",
                          "it has no kernel for this function on these types", out, flat);
  } else {
    const device_array target = out;
    const auto work = [&](context& on) {
      const device_array values = as_array(value_of<real>(on, flat, target));
      copy(on, target, stored_as(on, target.type, values, target));
    };
    if constexpr (runs_anywhere<Flat>) {
      work(ctx);
    } else if (const std::optional<obstacle> found = attempt(ctx, work)) {
      evaluate_through_host(ctx, found->function != nullptr ? found->function : "assign",
                            found->what(), out, flat);
    }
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
  std::vector<Real> table(to_unsigned(op.count));
  for (int64_t i = 0; i < op.count; ++i) table[to_unsigned(i)] = op.forward(dims<1>{i});
  deliver(ctx, target, uploaded(ctx, table));
}

}  // namespace strida::detail::ascend
