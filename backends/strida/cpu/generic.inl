// Connects the generic schedules to expressions.

template <class R, int Rank, class Target>
auto start_sums(context& ctx, const Target& target) {
  if constexpr (wanted<Target>) {
    const auto sums = temporary<R>(ctx, target.out.shape());
    start_at_zero(ctx, make_target(sums, false));
    return gradient_sums<R, Rank>{sums};
  } else {
    return ignored_gradient<Rank>{};
  }
}

/// Runs an operator's own `backward` on `inputs`, and delivers the sums.
template <class Operator, class R, int Rank, std::size_t... Index, class... Targets,
          class... Inputs>
void sum_gradients(context& ctx, const Operator& op, const source<R, Rank>& upstream,
                   const indexed_pack<std::index_sequence<Index...>, Targets...>& targets,
                   const Inputs&... inputs) {
  const workspace::scope scope(ctx.memory);
  const auto sums = make_pack(start_sums<R, Inputs::rank>(ctx, item<Index>(targets))...);
  generic_backward(ctx, op, upstream, inputs..., item<Index>(sums)...);
  const auto deliver = [&](const auto& target, const auto& gradient) {
    if constexpr (wanted<decltype(target)>) deposit(ctx, target, to_node(gradient.sums));
  };
  (deliver(item<Index>(targets), item<Index>(sums)), ...);
}

template <is_generic Operator, class R, class Out, class Epilogue, class... Args>
void forward(context& ctx, const Operator& op, const destination<R, Out, Epilogue>& target,
             Args&... args) {
  const auto run = [&](const auto&... flat) {
    generic_forward(ctx, op, make_sink(target), read_elements<R>(flat)...);
  };
  with_arguments<Operator>(ctx, run, args...);
}

template <is_generic Operator, int Rank, class Upstream, class Targets, class... Args>
void adjoint(context& ctx, const Operator& op, const dims<Rank>& shape, const Upstream& d_out,
             const Targets& targets, Args&... args) {
  using R = typename Operator::real;
  const auto run = [&](const auto&... flat) {
    sum_gradients(ctx, op, make_source<R>(d_out, shape), targets, read_elements<R>(flat)...);
  };
  with_arguments<Operator>(ctx, run, args...);
}
