#pragma once

// Schedules for any operator whose functor gives one output element at a time: one to a thread.

#include <strida/gpu/primitives/scattered_sums.hpp>
#include <utility>

namespace strida::detail::gpu {

template <class Operator, class Target, class Inputs>
struct generic_forward_body;

template <class Operator, class Target, std::size_t... Index, class... Inputs>
struct generic_forward_body<Operator, Target,
                            indexed_pack<std::index_sequence<Index...>, Inputs...>> {
  Operator op;
  pack<Inputs...> inputs;
  writer<one_element, Target> out;

  STRIDA_KERNEL void operator()(const registers<int64_t, Target::rank>& at, int) const {
    out(at, 1,
        registers<typename Target::real, 1>{op.forward(position_of(at), item<Index>(inputs)...)});
  }
};

template <class Operator, int Rank, class Upstream, class Arguments>
struct generic_backward_body;

template <class Operator, int Rank, class Upstream, std::size_t... Index, class... Arguments>
struct generic_backward_body<Operator, Rank, Upstream,
                             indexed_pack<std::index_sequence<Index...>, Arguments...>> {
  Operator op;
  reader<typename Operator::real, one_element, Rank, Upstream> upstream;
  pack<Arguments...> inputs_then_sums;

  STRIDA_KERNEL void operator()(const registers<int64_t, Rank>& at, int) const {
    op.backward(position_of(at), upstream(at)[0], item<Index>(inputs_then_sums)...);
  }
};

template <class Gpu, class Operator, class Target, class... Inputs>
void generic_forward(context<Gpu>& ctx, const Operator& op, const Target& target,
                     const Inputs&... inputs) {
  for_each_run<one_element>(
      ctx, target.out.shape(), target.out.strides(),
      generic_forward_body<Operator, Target, pack<Inputs...>>{op, make_pack(inputs...), target});
}

template <class Gpu, class Operator, class Target, class... Args>
void forward_by_element(context<Gpu>& ctx, const Operator& op, const Target& target,
                        Args&... args) {
  const auto run = [&](const auto&... flat) {
    generic_forward(ctx, op, target, read_elements<typename Target::real>(flat)...);
  };
  with_arguments<Operator>(ctx, run, args...);
}

template <class Gpu, class Operator, class Real, class Out, class Epilogue, class... Args>
void forward(context<Gpu>& ctx, const Operator& op, const destination<Real, Out, Epilogue>& target,
             Args&... args) {
  if constexpr (check_runs_by_element<Operator>()) forward_by_element(ctx, op, target, args...);
}

/// What an operator's own `backward` adds to.
template <class Sums>
struct scattered_gradient {
  static constexpr bool wanted = true;
  Sums sums;

  STRIDA_CALLS_EITHER_SIDE
  template <class Value>
  STRIDA_HOST_DEVICE void add(const dims<Sums::rank>& position, Value value) const {
    sums.add(dot(position, sums.strides), static_cast<typename Sums::real>(value));
  }
};

template <class Real, int Rank, class Gpu, class Target>
auto start_gradient(context<Gpu>& ctx, const Target& target) {
  if constexpr (wanted<Target>) {
    using sums = scattered_sums<Gpu, Real, Rank, counted_sums<Gpu, Real>>;
    return scattered_gradient<sums>{{ctx, target.out.shape(), row_major(target.out.shape())}};
  } else {
    return ignored_gradient<Rank>{};
  }
}

template <class Gradient>
void start_adding(Gradient& gradient) {
  if constexpr (Gradient::wanted) gradient.sums.pass = scatter_pass::add;
}

template <class Gpu, class Gradient, class Target>
void deliver_gradient(context<Gpu>& ctx, const Gradient& gradient, const Target& target) {
  if constexpr (Gradient::wanted) gradient.sums.deliver(ctx, target);
}

/// Runs an operator's own `backward` on `inputs`, and delivers the sums.
template <class Gpu, class Operator, int Rank, class Upstream, std::size_t... Index,
          class... Targets, class... Inputs>
void sum_gradients(context<Gpu>& ctx, const Operator& op, const dims<Rank>& shape,
                   const Upstream& upstream,
                   const indexed_pack<std::index_sequence<Index...>, Targets...>& targets,
                   const Inputs&... inputs) {
  using real = typename Operator::real;
  auto gradients = make_pack(start_gradient<real, Inputs::rank>(ctx, item<Index>(targets))...);
  // Both passes run the same kernel, so they see the same terms.
  const auto run_pass = [&] {
    auto arguments = make_pack(inputs..., item<Index>(gradients)...);
    for_each_run<one_element>(ctx, shape, row_major(shape),
                              generic_backward_body<Operator, Rank, Upstream, decltype(arguments)>{
                                  op, upstream, arguments});
  };
  run_pass();
  if (ctx.determinism == determinism::exact) {
    (start_adding(item<Index>(gradients)), ...);
    run_pass();
  }
  (deliver_gradient(ctx, item<Index>(gradients), item<Index>(targets)), ...);
}

template <class Gpu, class Operator, int Rank, class Upstream, class Targets, class... Args>
void adjoint_by_element(context<Gpu>& ctx, const Operator& op, const dims<Rank>& shape,
                        const Upstream& d_out, const Targets& targets, Args&... args) {
  const auto run = [&](const auto&... flat) {
    sum_gradients(ctx, op, shape, d_out, targets, read_elements<typename Operator::real>(flat)...);
  };
  with_arguments<Operator>(ctx, run, args...);
}

template <class Gpu, class Operator, int Rank, class Upstream, class Targets, class... Args>
void adjoint(context<Gpu>& ctx, const Operator& op, const dims<Rank>& shape, const Upstream& d_out,
             const Targets& targets, Args&... args) {
  if constexpr (check_runs_by_element<Operator>())
    adjoint_by_element(ctx, op, shape, d_out, targets, args...);
}

}  // namespace strida::detail::gpu
