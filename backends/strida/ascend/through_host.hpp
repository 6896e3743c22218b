#pragma once

// Runs any operator with the CPU's schedule, on host copies of its arguments.

#include <strida/ascend/reductions.hpp>
#include <string>
#include <utility>

namespace strida::detail::ascend {

/// An operator that holds device memory of its own overloads this.
template <class Operator>
const Operator& mirrored(host_mirror&, const Operator& op) {
  return op;
}

/// An argument's values, as an operator that works in `Real` must read them.
template <class Real, class Node>
auto declared_values(context& ctx, Node& node) {
  const auto stored = materialize(ctx, node);
  const auto flat = as_declared<Real, typename Node::value_type>(stored);
  return materialize(ctx, flat);
}

template <class Operator, class Real, class Out, class Epilogue, class... Args>
void forward_through_host(context& ctx, const std::string& cause, const Operator& op,
                          const destination<Real, Out, Epilogue>& target, Args&... args) {
  host_mirror host(ctx, op.name, cause);
  const auto result = host.make<Real>(target.out.shape());
  auto inputs = make_pack(host.fetch(declared_values<Real>(ctx, args))...);
  host.run([&](auto& cpu) {
    inputs.apply([&](auto&... input) {
      forward(cpu, mirrored(host, op), plain_destination(result), input...);
    });
  });
  deliver(ctx, target, host.send(result));
}

template <class Target>
auto host_target(host_mirror& host, [[maybe_unused]] const Target& target) {
  if constexpr (wanted<Target>) {
    using real = compute_t<typename decltype(target.out)::value_type>;
    return make_target(host.make<real>(target.out.shape()), false);
  } else {
    return no_gradient{};
  }
}

template <class Operator, int Rank, class Upstream, std::size_t... Index, class... Targets,
          class... Args>
void adjoint_through_host(context& ctx, const std::string& cause, const Operator& op,
                          const dims<Rank>& shape, const Upstream& d_out,
                          const indexed_pack<std::index_sequence<Index...>, Targets...>& targets,
                          Args&... args) {
  host_mirror host(ctx, op.name, cause);
  const auto upstream = host.fetch(materialize(ctx, d_out, shape));
  const auto gradients = make_pack(host_target(host, item<Index>(targets))...);
  auto inputs = make_pack(host.fetch(materialize(ctx, args))...);
  host.run([&](auto& cpu) {
    validate(cpu, op, item<Index>(inputs)...);
    adjoint(cpu, mirrored(host, op), shape, upstream, gradients, item<Index>(inputs)...);
  });
  const auto send_back = [&](const auto& target, const auto& gradient) {
    if constexpr (wanted<decltype(target)>) deliver(ctx, target, host.send(gradient.out));
  };
  (send_back(item<Index>(targets), item<Index>(gradients)), ...);
}

inline constexpr const char* no_such_operator = "no operator of its own is used for it";

template <class Operator, class Values, class Indices, class... Args>
void forward_both(context& ctx, const Operator& op, const Values& values, const Indices& indices,
                  Args&... args) {
  host_mirror host(ctx, op.name, no_such_operator);
  const auto found = host.make<typename Values::real>(values.out.shape());
  const auto places = host.make<int32_t>(values.out.shape());
  auto inputs = make_pack(host.fetch(materialize(ctx, args))...);
  host.run([&](auto& cpu) {
    inputs.apply([&](auto&... input) {
      forward_both(cpu, mirrored(host, op), plain_destination(found), plain_destination(places),
                   input...);
    });
  });
  deliver(ctx, values, host.send(found));
  deliver(ctx, indices, host.send(places));
}

}  // namespace strida::detail::ascend
