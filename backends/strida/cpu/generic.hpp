#pragma once

// Schedules for any operator whose functor gives one output element at a time:
//   forward(at, args...)                        returns it;
//   backward(at, upstream, args..., sums...)    calls sums.add(position, value) for each argument.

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

template <class Operator, class Real, int Rank, class... Views>
void generic_forward(cpu_context& context, const Operator& op, const sink<Real, Rank>& out,
                     const Views&... args) {
  produce_tiles(context, out, 8, [&](const box<Rank>& part, Real* tile) {
    for_each_position(part, [&](const dims<Rank>& at) { *tile++ = op.forward(at, args...); });
  });
}

/// A gradient being summed in workspace.
template <class Real, int Rank>
struct gradient_sums {
  view<Real, Rank> sums;
  void add(const dims<Rank>& position, Real value) const {
    if (sums.data() != nullptr) sums[position] += value;
  }
};

/// Sums for `out`, or ones that ignore what is added if that gradient is not wanted.
template <class Real, int Rank>
gradient_sums<Real, Rank> start_sums(cpu_context& context, const sink<Real, Rank>* out) {
  if (out == nullptr) return {};
  const auto sums = temporary<Real>(context, out->shape);
  std::fill_n(sums.data(), sums.size(), Real{});
  return {sums};
}

template <class Real, int Rank>
void finish_sums(cpu_context& context, const gradient_sums<Real, Rank>& gradient,
                 const sink<Real, Rank>* out) {
  if (out == nullptr || gradient.sums.size() == 0) return;
  team(context, 1, 0).run([&](int, int64_t) { out->write({}, gradient.sums); });
}

/// Runs on one thread, since nothing says which elements of a gradient an output touches.
template <class Operator, class Real, int Rank, class... Arguments>
void generic_backward(cpu_context& context, const Operator& op, const source<Real, Rank>& upstream,
                      const Arguments&... args_then_sums) {
  const auto tiles = tiling<Rank>::of_size(upstream.shape, l1_tile_bytes / sizeof(Real));
  Real* const scratch = context.memory.take<Real>(product(tiles.tile()));
  for (int64_t index = 0; index < tiles.count(); ++index) {
    const box<Rank> part = tiles[index];
    const Real* next = upstream.read(part.origin, dense_view(scratch, part.shape)).data();
    for_each_position(part,
                      [&](const dims<Rank>& at) { op.backward(at, *next++, args_then_sums...); });
  }
}

}  // namespace strida::detail::STRIDA_CPU
