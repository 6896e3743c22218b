#pragma once

// The contract of an operator: what it must provide, what it may, and the checks of both.
// docs/adding-an-operator.md builds one.

#include <cstddef>
#include <strida/expr/element_reader.hpp>
#include <type_traits>

namespace strida::detail {

/// Who writes an operator's loops.
enum class schedule {
  /// Nobody: it gives one element at a time, and every backend's generic loops run it. It has
  ///   using real = ...;                                 the type that it computes in
  ///   real forward(at, inputs...)                       the element at position `at`
  ///   void backward(at, upstream, inputs..., gradients...)   adds that element's share to each
  /// both marked STRIDA_HOST_DEVICE. An input is an `element_reader`, and a gradient has
  /// add(position, value).
  generic,
  /// Each backend, in its header for the operator, as overloads on its context:
  ///   forward(context, op, destination, args...)   with the pointwise tree above it fused
  ///   adjoint(context, op, shape, upstream, targets, args...)   with a target for each argument
  ///   validate(context, op, args...)               optional: refuses values before any write
  ///   forward_both(context, op, values, indices, args...)   for one that `assign_both` runs
  /// On the host the arguments arrive as `fuses` asks, and on a device as nodes. If the operator
  /// has the generic members too, an overload may call `forward_by_element` or
  /// `adjoint_by_element`. Ascend runs the CPU's overloads unless it has its own.
  tuned,
  /// The operator itself, once for all backends, from other operators and reductions. It has one
  /// or both of
  ///   lower(context, destination, args...)           which writes its result
  ///   flat(context, args...)                         which gives it as a pointwise tree
  /// and one of
  ///   pull_back<Index>(context, upstream, args...)   that argument's gradient as such a tree
  ///   lower_adjoint(context, shape, upstream, targets, args...)   which writes all the gradients
  composite,
};

/// The base of every operator. An operator is copied into kernels, so it holds only plain values.
/// It must have a `name` for messages, static or not, and what its `schedule` lists; the backward
/// members are needed only above a `with_grad` input. It may replace any of the defaults here.
template <schedule Schedule>
struct operator_base {
  static constexpr schedule runs_by = Schedule;

  /// Whether an expression given as this argument is computed where it is read. That suits an
  /// argument that is read about once. Any other is stored in workspace first.
  static constexpr bool fuses(int /*argument*/) { return false; }

  /// The same for the gradient of the result.
  static constexpr bool fuses_upstream = Schedule == schedule::generic;

  /// Whether the gradient of argument `by` needs the values of `argument`. One that no wanted
  /// gradient needs is not computed for a tuned backward pass, and serves only for its shape.
  static constexpr bool gradient_reads(std::size_t /*by*/, std::size_t /*argument*/) {
    return true;
  }

  /// Elements that differ along this many leading axes never add to the same element of a gradient,
  /// so the generic loops give them to different threads.
  static constexpr int independent_axes = 0;

  /// Of the operators under one pointwise tree, that with the highest claim writes the output, with
  /// the tree fused on top. One that is mostly broadcast, as a reduction is, claims 1. A composite
  /// with no `lower` claims 0.
  static constexpr int claim_to_loop = 2;

  /// Whether a composite is read through `flat`, and so is never stored by itself.
  static constexpr bool has_flat_form = false;

  /// Whether a composite has `lower_adjoint` in place of `pull_back`.
  static constexpr bool has_adjoint = false;
};

template <class Operator>
concept is_generic = Operator::runs_by == schedule::generic;

template <class Operator>
concept is_composite = Operator::runs_by == schedule::composite;

/// What a generic operator sees of an argument that is a plain array.
template <class Real, class Node>
using reader_of =
    decltype(read_elements<Real>(view<const typename Node::value_type, Node::rank>()));

template <class Functor, class Real, int Rank, class... Args>
concept has_forward = requires(const Functor& op, dims<Rank> at, reader_of<Real, Args>... inputs) {
  op.forward(at, inputs...);
};

template <class Functor, class Real, int Rank, class... Args>
concept has_backward =
    requires(const Functor& op, dims<Rank> at, Real upstream, reader_of<Real, Args>... inputs,
             ignored_gradient<Args::rank>... gradients) {
      op.backward(at, upstream, inputs..., gradients...);
    };

// nvcc 13 finds these false if they are written as requires-expressions where they are asked.
template <class Operator, class Context, class Destination, class... Args>
concept has_lower = requires(const Operator& op, Context& context, const Destination& target,
                             Args&... args) { op.lower(context, target, args...); };

template <class Operator, class Context, int Rank, class Upstream, class Targets, class... Args>
concept has_lower_adjoint =
    requires(const Operator& op, Context& context, const dims<Rank>& shape,
             const Upstream& upstream, const Targets& targets,
             Args&... args) { op.lower_adjoint(context, shape, upstream, targets, args...); };

template <class Operator, std::size_t By, class Context, class Upstream, class... Args>
concept has_pull_back =
    requires(const Operator& op, Context& context, const Upstream& upstream, Args&... args) {
      op.template pull_back<By>(context, upstream, args...);
    };

/// Asserts the first piece that is missing, of those that can be known before a backend is.
template <class Operator, class Real, int Rank, class... Args>
constexpr bool check_contract() {
  constexpr bool derives = requires { Operator::runs_by; };
  static_assert(derives, "strida: an operator derives from operator_base; see expr/operator.hpp");
  if constexpr (derives) {
    constexpr bool is_named = requires(const Operator& op) { op.name; };
    static_assert(is_named, "strida: an operator needs a member name");
    if constexpr (is_named && is_generic<Operator>) {
      constexpr bool has_real = requires { typename Operator::real; };
      static_assert(has_real, "strida: a generic operator needs a member type real");
      static_assert(!has_real || has_forward<Operator, Real, Rank, Args...>,
                    "strida: a generic operator needs a member forward(at, inputs...) const");
      return has_real && has_forward<Operator, Real, Rank, Args...>;
    }
    return is_named;
  }
  return false;
}

/// A backend's last resort asks this. Were a tuned operator let through, the includes would choose
/// its schedule and its checks, and in a program of several files, the linker would.
template <class Operator>
constexpr bool check_runs_by_element() {
  constexpr bool has_loop = is_generic<Operator>;  // A concept would add its own notes.
  static_assert(has_loop,
                "strida: this operator's header for this backend is not included; "
                "<strida/cpu.hpp>, <strida/cuda.hpp> and <strida/hip.hpp> have them all");
  return has_loop;
}

/// The expression in which `op` is applied to the nodes `args`. It computes in `Real`, and gives
/// values of type T in `shape`. After a failed assertion an empty view takes its place, so that
/// there is no other error.
template <class T, class Real, class Operator, int Rank, class... Args>
auto make_typed_operation(const Operator& op, const dims<Rank>& shape, const Args&... args) {
  if constexpr (check_contract<Operator, Real, Rank, Args...>()) {
    check_shape(op.name, "result", shape);
    return operation<T, Real, Rank, Operator, Args...>{{}, op, make_pack(args...), shape};
  } else {
    return view<const T, Rank, common_space_t<Args...>>();
  }
}

/// The same for an operator that takes only floating arguments.
template <class T, class Real, class Operator, int Rank, class... Args>
auto make_operation(const Operator& op, const dims<Rank>& shape, const Args&... args) {
  constexpr bool takes_them = (floating<typename Args::value_type> && ...);
  static_assert(takes_them,
                "strida: operators take float, double, half or bfloat16; use cast<float>");
  if constexpr (takes_them) {
    return make_typed_operation<T, Real>(op, shape, args...);
  } else {
    return view<const float, Rank, common_space_t<Args...>>();
  }
}

}  // namespace strida::detail
