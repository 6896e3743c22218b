#pragma once

// Schedules for any operator whose functor gives one output element at a time.

#include <algorithm>
#include <strida/cpu/pointwise.hpp>

namespace strida::detail::STRIDA_CPU {

/// Calls visit(position) for each position of a box, in row-major order.
template <int Rank, class Visit>
void for_each_position(const box<Rank>& part, const Visit& visit) {
  dims<Rank> at = part.origin;
  for (int64_t left = product(part.shape); left > 0; --left) {
    visit(at);
    for (int axis = Rank - 1; axis >= 0 && ++at[axis] == part.origin[axis] + part.shape[axis];
         --axis) {
      at[axis] = part.origin[axis];
    }
  }
}

template <class Operator, class Real, int Rank, class... Inputs>
void generic_forward(cpu_context& context, const Operator& op, const sink<Real, Rank>& out,
                     const Inputs&... inputs) {
  produce_tiles(context, out, 8, [&](const box<Rank>& part, Real* tile) {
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
void generic_backward(cpu_context& context, const Operator& op, const source<Real, Rank>& upstream,
                      const Arguments&... inputs_then_sums) {
  dims<Rank> share = upstream.shape;
  for (int axis = 0; axis < std::min(independent_axes<Operator>(), Rank); ++axis) share[axis] = 1;
  const tiling<Rank> tasks(upstream.shape, share);
  const auto tiles = tiling<Rank>::of_size(share, l1_tile_bytes / sizeof(Real));
  const team crew(context, tasks.count(), 8 * product(upstream.shape));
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

}  // namespace strida::detail::STRIDA_CPU

#define STRIDA_CPU_KERNELS "strida/cpu/generic.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
