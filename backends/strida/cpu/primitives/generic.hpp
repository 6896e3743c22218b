#pragma once

// Schedules for any operator whose functor gives one output element at a time.

#include <algorithm>
#include <strida/cpu/engine/pointwise.hpp>

namespace strida::detail::STRIDA_CPU {

/// As `for_each_position`, with a plain loop along the last axis, out of which the compiler can
/// lift all that a functor does with the others.
template <int Rank, class Visit>
STRIDA_INLINE void for_each_element(box<Rank> part, const Visit& visit) {
  const int64_t end = part.origin[Rank - 1] + std::exchange(part.shape[Rank - 1], 1);
  for_each_position(part, [&](dims<Rank> at) {
    for (; at[Rank - 1] < end; ++at[Rank - 1]) visit(at);
  });
}

template <class Operator, class Real, int Rank, class... Inputs>
void generic_forward(context& ctx, const Operator& op, const sink<Real, Rank>& out,
                     const Inputs&... inputs) {
  produce_tiles(ctx, out, 8, [&](const box<Rank>& part, Real* tile) {
    for_each_element(part, [&](const dims<Rank>& at) { *tile++ = op.forward(at, inputs...); });
  });
}

/// A gradient being summed in workspace.
template <class Real, int Rank>
struct gradient_sums {
  static constexpr bool wanted = true;
  view<Real, Rank> sums;

  STRIDA_HOST_DEVICE void add(const dims<Rank>& position, Real value) const {
    sums[position] += value;
  }
};

/// An argument of a backward pass, as each part of the work sees it. Parts share an input.
template <class Argument>
struct by_part {
  const Argument& input;

  by_part(context&, const Argument& argument, int64_t) : input(argument) {}
  static int64_t sums_in(const Argument&) { return 0; }
  const Argument& of(int64_t) const { return input; }
  void merge(int64_t) const {}
};

/// Each part after the first adds to a copy of its own.
template <class Real, int Rank>
struct by_part<gradient_sums<Real, Rank>> {
  view<Real, Rank> total;
  int64_t pitch;
  Real* copies;

  by_part(context& ctx, const gradient_sums<Real, Rank>& gradient, int64_t parts)
      : total(gradient.sums),
        pitch(round_up(total.size(), cache_line)),
        copies(ctx.memory.take<Real>((parts - 1) * pitch)) {
    std::fill_n(copies, (parts - 1) * pitch, Real{});
  }
  static int64_t sums_in(const gradient_sums<Real, Rank>& gradient) { return gradient.sums.size(); }
  gradient_sums<Real, Rank> of(int64_t part) const {
    return {part == 0 ? total : dense_view(copies + (part - 1) * pitch, total.shape())};
  }
  void merge(int64_t parts) const {
    for (int64_t part = 1; part < parts; ++part) {
      for (int64_t i = 0; i < total.size(); ++i) total.data()[i] += copies[(part - 1) * pitch + i];
    }
  }
};

/// A task takes all the outputs that may add to the same elements, in order. Where that leaves few
/// tasks and the gradients are small, each is cut into parts. The threads have no say in that.
template <class Operator, class Real, int Rank, class... Arguments>
void generic_backward(context& ctx, const Operator& op, const source<Real, Rank>& upstream,
                      const Arguments&... inputs_then_sums) {
  constexpr int64_t enough_tasks = 16;
  dims<Rank> share = upstream.shape;
  for (int axis = 0; axis < std::min(Operator::independent_axes, Rank); ++axis) share[axis] = 1;
  const tiling<Rank> tasks(upstream.shape, share);
  const auto tiles = tiling<Rank>::of_size(share, l1_tile_bytes / sizeof(Real));
  const int64_t sums = (by_part<Arguments>::sums_in(inputs_then_sums) + ...);
  const int64_t parts =
      std::clamp<int64_t>(std::min(product(upstream.shape) / (sums + 1), tiles.count() / 2), 1,
                          ceil_div(enough_tasks, tasks.count()));
  const workspace::scope scope(ctx.memory);
  const auto run = [&](const by_part<Arguments>&... arguments) {
    const team crew(ctx, tasks.count() * parts, 8 * product(upstream.shape));
    const auto scratch = crew.scratch<Real>(product(tiles.tile()));
    crew.run([&](int worker, int64_t task) {
      const int64_t part = task % parts;
      const auto add = [&](const Arguments&... own) {
        for (int64_t index = part * tiles.count() / parts;
             index < (part + 1) * tiles.count() / parts; ++index) {
          const box<Rank> tile = tiles[index].moved_by(tasks[task / parts].origin);
          const Real* next =
              upstream.read(tile.origin, dense_view(scratch[worker], tile.shape)).data();
          for_each_element(tile, [&](const dims<Rank>& at) { op.backward(at, *next++, own...); });
        }
      };
      add(arguments.of(part)...);
    });
    (arguments.merge(parts), ...);
  };
  run(by_part<Arguments>(ctx, inputs_then_sums, parts)...);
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
