#pragma once

// Lowers one operator's backward pass.

#include <cstddef>
#include <strida/expr/flatten.hpp>
#include <strida/expr/gradient_target.hpp>
#include <utility>

namespace strida::detail {

/// The part of a `destination` or a `gradient_target` that a map shows.
template <class Real, class Out, class Epilogue, int To>
auto remap_target(const destination<Real, Out, Epilogue>& target,
                  const axis_map<To, Out::rank>& map) {
  return make_destination<Real>(map(target.out), remap_operand(target.epilogue, map));
}

template <class Out, int To>
auto remap_target(const gradient_target<Out>& target, const axis_map<To, Out::rank>& map) {
  return make_target(map(target.out), target.accumulate);
}

template <class Operator, std::size_t Argument, class Targets>
inline constexpr bool backward_reads = false;
template <class Operator, std::size_t Argument, std::size_t... By, class... Targets>
inline constexpr bool
    backward_reads<Operator, Argument, indexed_pack<std::index_sequence<By...>, Targets...>> =
        ((wanted<Targets> && Operator::gradient_reads(By, Argument)) || ...);

template <class Operator, class Context, class Upstream, int Rank>
auto prepare_upstream([[maybe_unused]] Context& context, const Upstream& upstream,
                      [[maybe_unused]] const dims<Rank>& shape) {
  if constexpr (Operator::fuses_upstream) {
    return upstream;
  } else {
    return materialize(context, upstream, shape);
  }
}

/// An argument that no wanted gradient reads is not computed, and serves only for its shape.
template <class Operator, std::size_t Index, class Targets, class Context, class Node>
auto prepare_if_read([[maybe_unused]] Context& context, Node& node) {
  if constexpr (backward_reads<Operator, Index, Targets>) {
    return prepare_argument<Operator, Index>(context, node);
  } else {
    return node;
  }
}

template <class Context, class Operator, int Rank, class Upstream, class Targets,
          std::size_t... Index, class... Args>
void adjoint_of_prepared(Context& context, const Operator& op, const dims<Rank>& shape,
                         const Upstream& upstream, const Targets& targets,
                         std::index_sequence<Index...>, Args&... args) {
  const auto d_out = prepare_upstream<Operator>(context, upstream, shape);
  // Braces keep the order.
  pack<decltype(prepare_if_read<Operator, Index, Targets>(context, args))...> prepared{
      {prepare_if_read<Operator, Index, Targets>(context, args)}...};
  adjoint(context, op, shape, d_out, targets, item<Index>(prepared)...);
}

/// One operator's backward pass, for a result of the non-empty `shape`.
template <class Context, class Operator, int Rank, class Upstream, class Targets, class... Args>
void run_adjoint(Context& context, const Operator& op, const dims<Rank>& shape,
                 const Upstream& upstream, const Targets& targets, Args&... args) {
  if constexpr (is_composite<Operator>) {
    constexpr bool lowers = has_lower_adjoint<Operator, Context, Rank, Upstream, Targets, Args...>;
    static_assert(lowers, "strida: a composite with has_adjoint needs a member lower_adjoint");
    if constexpr (lowers) op.lower_adjoint(context, shape, upstream, targets, args...);
  } else if constexpr (takes_prepared<Context>) {
    adjoint_of_prepared(context, op, shape, upstream, targets, std::index_sequence_for<Args...>{},
                        args...);
  } else {
    adjoint(context, op, shape, upstream, targets, args...);
  }
}

}  // namespace strida::detail
