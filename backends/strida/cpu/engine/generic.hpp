#pragma once

// Schedules for any operator whose functor gives one output element at a time.

#include <algorithm>
#include <strida/cpu/engine/pointwise.hpp>

namespace strida::detail::STRIDA_CPU {

template <class Operator, class Real, int Rank, class... Inputs>
void generic_forward(context& ctx, const Operator& op, const sink<Real, Rank>& out,
                     const Inputs&... inputs) {
  produce_tiles(ctx, out, 8, [&](const box<Rank>& part, Real* tile) {
    for_each_position(part, [&](const dims<Rank>& at) { *tile++ = op.forward(at, inputs...); });
  });
}

/// A gradient being summed in workspace.
template <class Real, int Rank>
struct gradient_sums {
  static constexpr bool wanted = true;
  view<Real, Rank> sums;

  void add(const dims<Rank>& position, Real value) const { sums[position] += value; }
};

/// A task takes all the outputs that may add to the same elements, in order.
template <class Operator, class Real, int Rank, class... Arguments>
void generic_backward(context& ctx, const Operator& op, const source<Real, Rank>& upstream,
                      const Arguments&... inputs_then_sums) {
  dims<Rank> share = upstream.shape;
  for (int axis = 0; axis < std::min(independent_axes<Operator>(), Rank); ++axis) share[axis] = 1;
  const tiling<Rank> tasks(upstream.shape, share);
  const auto tiles = tiling<Rank>::of_size(share, l1_tile_bytes / sizeof(Real));
  const team crew(ctx, tasks.count(), 8 * product(upstream.shape));
  const auto scratch = crew.scratch<Real>(product(tiles.tile()));
  crew.run([&](int worker, int64_t task) {
    for (int64_t index = 0; index < tiles.count(); ++index) {
      const box<Rank> part = tiles[index].moved_by(tasks[task].origin);
      const Real* next = upstream.read(part.origin, dense_view(scratch[worker], part.shape)).data();
      for_each_position(
          part, [&](const dims<Rank>& at) { op.backward(at, *next++, inputs_then_sums...); });
    }
  });
}

/// Calls add(sums) with zeros in workspace, and then delivers them.
template <class R, int Rank, class Add>
void sum_into(context& ctx, const sink<R, Rank>& gradient, const Add& add) {
  const workspace::scope scope(ctx.memory);
  const auto sums = temporary<R>(ctx, gradient.shape);
  std::fill_n(sums.data(), sums.size(), R{});
  add(gradient_sums<R, Rank>{sums});
  if (sums.size() > 0) gradient.write({}, sums);
}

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

template <class Operator, class Target, class... Args>
void forward_by_element(context& ctx, const Operator& op, const Target& target, Args&... args) {
  const auto run = [&](const auto&... flat) {
    generic_forward(ctx, op, make_sink(ctx, target), read_elements<typename Target::real>(flat)...);
  };
  with_arguments<Operator>(ctx, run, args...);
}

template <class Operator, int Rank, class Upstream, class Targets, class... Args>
void adjoint_by_element(context& ctx, const Operator& op, const dims<Rank>& shape,
                        const Upstream& d_out, const Targets& targets, Args&... args) {
  using R = typename Operator::real;
  const auto run = [&](const auto&... flat) {
    sum_gradients(ctx, op, make_source<R>(ctx, d_out, shape), targets, read_elements<R>(flat)...);
  };
  with_arguments<Operator>(ctx, run, args...);
}

// An operator's header overloads these two.

template <class Operator, class R, class Out, class Epilogue, class... Args>
void forward(context& ctx, const Operator& op, const destination<R, Out, Epilogue>& target,
             Args&... args) {
  if constexpr (check_runs_by_element<Operator>()) forward_by_element(ctx, op, target, args...);
}

template <class Operator, int Rank, class Upstream, class Targets, class... Args>
void adjoint(context& ctx, const Operator& op, const dims<Rank>& shape, const Upstream& d_out,
             const Targets& targets, Args&... args) {
  if constexpr (check_runs_by_element<Operator>())
    adjoint_by_element(ctx, op, shape, d_out, targets, args...);
}

}  // namespace strida::detail::STRIDA_CPU
