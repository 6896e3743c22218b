#pragma once

// The passes of an operator with no `forward` or `adjoint` of its own. It may provide
//   operand computed(op, result, arguments...)
//       which may write into `result`, whose shape and type it must have
//   void differentiated(op, gradients, upstream, arguments...)
// Neither sees an empty argument: `value_when_empty` then fills the result. What is not provided,
// or throws an obstacle, goes through the host.

#include <optional>
#include <strida/ascend/through_host.hpp>
#include <utility>
#include <vector>

namespace strida::detail::ascend {

/// Room for each argument's gradient, where it is wanted.
using gradients = std::vector<std::optional<operand>>;

template <class>
using operand_for = const operand&;

/// Floating values as `Real`, if that is floating, and others in the type they are computed in.
template <class Real, class T, int Rank>
operand operand_of(context& ctx, const view<const T, Rank, space>& values) {
  if (wide_unsigned<T>) throw obstacle("it has no kernels for wide unsigned integers");
  using work = std::conditional_t<floating<T> && floating<Real>, Real, compute_t<T>>;
  return operand(ctx, values).as(type_of<work>());
}

/// An operator overloads this if that value is not 0. The context lets lookup find the overload.
template <class Operator>
double value_when_empty(context&, const Operator&) {
  return 0;
}

template <class... Arrays>
bool has_empty(const Arrays&... arrays) {
  return ((arrays.size() == 0) || ...);
}

template <class Operator, class Real, class Out, class Epilogue, class... Args>
void forward(context& ctx, const Operator& op, const destination<Real, Out, Epilogue>& target,
             Args&... args) {
  if constexpr (requires(operand_for<Args>... each) { computed(op, operand{}, each...); }) {
    make_pack(declared_values<Real>(ctx, args)...).apply([&](const auto&... arrays) {
      const auto result = room_for<Real>(ctx, target, target.out.shape());
      const std::optional<obstacle> found = attempt(ctx, [&](context& on) {
        const operand room(on, result);
        if (has_empty(result, arrays...)) return store(room, value_when_empty(on, op));
        store(room, computed(op, room, operand_of<Real>(on, arrays)...));
      });
      if (found) return forward_through_host(ctx, found->what(), op, target, arrays...);
      deliver(ctx, target, result);
    });
  } else {
    forward_through_host(ctx, no_such_operator, op, target, args...);
  }
}

template <class Real, class Target>
auto gradient_room(context& ctx, [[maybe_unused]] const Target& target) {
  if constexpr (wanted<Target>) {
    return room_for<Real>(ctx, target, target.out.shape());
  } else {
    return std::nullopt;
  }
}

template <class Real, class Operator, class Upstream, std::size_t... Index, class... Targets,
          class... Arrays>
void differentiate(context& ctx, const Operator& op, const Upstream& upstream,
                   const indexed_pack<std::index_sequence<Index...>, Targets...>& targets,
                   const Arrays&... arrays) {
  const auto rooms = make_pack(gradient_room<Real>(ctx, item<Index>(targets))...);
  const std::optional<obstacle> found = attempt(ctx, [&](context& on) {
    gradients wanted_ones;
    for (const auto& room : {std::optional<device_array>(item<Index>(rooms))...})
      wanted_ones.push_back(room ? std::optional(operand(on, *room)) : std::nullopt);
    if (!has_empty(upstream, arrays...)) {
      return differentiated(op, wanted_ones, operand(on, upstream).as(type_of<Real>()),
                            operand_of<Real>(on, arrays)...);
    }
    for (const std::optional<operand>& gradient : wanted_ones) {
      if (gradient) store(*gradient, value_when_empty(on, op));
    }
  });
  if (found)
    return adjoint_through_host(ctx, found->what(), op, upstream.shape(), upstream, targets,
                                arrays...);
  (deliver(ctx, item<Index>(targets), item<Index>(rooms)), ...);
}

template <class Operator, int Rank, class Upstream, class Targets, class... Args>
void adjoint(context& ctx, const Operator& op, const dims<Rank>& shape, const Upstream& d_out,
             const Targets& targets, Args&... args) {
  if constexpr (requires(operand_for<Args>... each) {
                  differentiated(op, gradients{}, operand{}, each...);
                }) {
    using real = std::conditional_t<(std::is_same_v<typename Args::value_type, double> || ...),
                                    double, float>;
    differentiate<real>(ctx, op, materialize(ctx, d_out, shape), targets,
                        materialize(ctx, args)...);
  } else {
    adjoint_through_host(ctx, "it has no backward pass that is used for it", op, shape, d_out,
                         targets, args...);
  }
}

}  // namespace strida::detail::ascend
