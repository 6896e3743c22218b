#pragma once

// Sums in double, in the order of the values. Threads share the lines that never meet.

#include <algorithm>
#include <strida/cpu/executor.hpp>
#include <strida/ops/groups/scatter_sum.hpp>

namespace strida::detail::STRIDA_CPU {

/// One line of values, and where their sums lie.
template <class T, class Index>
struct indexed_line {
  int64_t length;
  int64_t value_step;
  int64_t index_step;
  int64_t sum_step;
  int64_t group_step;
  std::uint64_t first;  // of the groups that are held
  std::uint64_t held;

  /// Goes on from `place`, and returns that of the first index which is not held, or the length.
  template <bool Dense>
  [[gnu::noinline]] int64_t add(const T* values, const Index* indices, double* sums,
                                int64_t place) const {
    const indexed_line line = *this;
    // Loads that come before the stores need not wait for those stores' addresses.
    constexpr int some = 8;
    for (; Dense && place + some <= line.length; place += some) {
      __builtin_prefetch(indices + place + 256);
      __builtin_prefetch(values + place + 256);
      std::uint64_t groups[some];
      double terms[some];
      bool all_held = true;
      STRIDA_UNROLL
      for (int i = 0; i < some; ++i) {
        groups[i] = static_cast<std::uint64_t>(indices[place + i]);
        terms[i] = convert<double>(values[place + i]);
        all_held = all_held && groups[i] < line.held;
      }
      if (!all_held) [[unlikely]]
        break;
      STRIDA_UNROLL
      for (int i = 0; i < some; ++i) sums[groups[i]] += terms[i];
    }
    for (; place < line.length; ++place) {
      const Index index = indices[Dense ? place : place * line.index_step];
      const std::uint64_t group = static_cast<std::uint64_t>(index) - (Dense ? 0 : line.first);
      if (group >= line.held) [[unlikely]]
        break;
      const auto own = static_cast<int64_t>(group);
      sums[Dense ? own : own * line.group_step + place * line.sum_step] +=
          convert<double>(values[Dense ? place : place * line.value_step]);
    }
    return place;
  }
};

/// Adds a box of the values to its `sums`, which hold the groups from `first` on.
template <class T, class Index, int Rank>
void add_by_index(const scatter_sum_op& op, const view<const T, Rank>& values,
                  const view<const Index, Rank>& indices, box<Rank> part, int64_t first,
                  const view<double, Rank>& sums) {
  int inner = Rank - 1;
  while (inner > 0 && part.shape[inner] == 1) --inner;
  const indexed_line<T, Index> line{std::exchange(part.shape[inner], 1),
                                    values.stride(inner),
                                    indices.stride(inner),
                                    inner == op.axis ? 0 : sums.stride(inner),
                                    sums.stride(op.axis),
                                    static_cast<std::uint64_t>(first),
                                    static_cast<std::uint64_t>(sums.extent(op.axis))};
  const bool is_dense = line.value_step == 1 && line.index_step == 1 && line.sum_step == 0 &&
                        line.group_step == 1 && first == 0;
  const auto add = is_dense ? &indexed_line<T, Index>::template add<true>
                            : &indexed_line<T, Index>::template add<false>;
  for_each_position(part, [&](dims<Rank> at) {
    const T* const value = &values[at];
    const Index* const index = &indices[at];
    const int64_t row = at[op.axis];
    for (int axis = 0; axis < Rank; ++axis)
      at[axis] = axis == op.axis ? 0 : at[axis] - part.origin[axis];
    for (int64_t i = 0; (i = (line.*add)(value, index, &sums[at], i)) < line.length; ++i) {
      if (const Index group = index[i * line.index_step]; !op.range().is_inside(group))
        op.range().refuse(group, inner == op.axis ? i : row);
    }
  });
}

template <class R>
const R* round_in_place(double* sums, int64_t count) {
  auto* const bytes = reinterpret_cast<std::byte*>(sums);
  for (int64_t i = 0; i < count; ++i) {
    const auto rounded = static_cast<R>(sums[i]);
    __builtin_memcpy(bytes + bytes_of<R>(i), &rounded, sizeof(R));
  }
  return reinterpret_cast<const R*>(bytes);
}

template <class Values, class Indices>
void validate(context& ctx, const scatter_sum_op& op, Values& values, Indices& node) {
  const auto indices = materialize(ctx, node).broadcast(values.shape());
  for_each_position(box<Values::rank>{{}, indices.shape()}, [&](const auto& at) {
    if (!op.range().is_inside(indices[at])) op.range().refuse(indices[at], at[op.axis]);
  });
}

template <class R, class Out, class Epilogue, class Values, class Indices>
void forward(context& ctx, const scatter_sum_op& op, const destination<R, Out, Epilogue>& target,
             Values& given, Indices& places) {
  constexpr int rank = Out::rank;
  const auto values = materialize(ctx, given);
  const auto indices = materialize(ctx, places).broadcast(values.shape());
  const auto out = make_sink(ctx, target);
  dims<rank> most = out.shape;
  // Sums that are mostly empty come in halves, so that they take no more room than the result.
  if (product(most) > 2 * values.size()) most[op.axis] = ceil_div(op.count, 2);
  const int64_t held = most[op.axis];
  int shared = 0;
  while (shared < rank && (shared == op.axis || most[shared] == 1)) ++shared;
  if (shared < rank) {
    const int64_t lines = std::exchange(most[shared], 1);
    const int64_t share = ceil_div(lines, team::size_for(ctx, lines, values.size()));
    const int64_t cached = l1_tile_bytes / int64_t{sizeof(double)} / product(most);
    // Columns are read in whole cache lines.
    most[shared] = std::min(
        lines, shared > op.axis ? round_up(share, 16) : std::clamp<int64_t>(cached, 1, share));
  }
  for (int64_t first = 0; first < op.count; first += held) {
    dims<rank> shape = out.shape;
    shape[op.axis] = std::min(held, op.count - first);
    const tiling<rank> tasks(shape, most);
    const team crew(ctx, tasks.count(), values.size() + product(shape));
    const auto scratch = crew.template scratch<double>(product(most));
    crew.run([&](int worker, int64_t task) {
      box<rank> part = tasks[task];
      const auto sums = dense_view(scratch[worker], part.shape);
      std::fill_n(sums.data(), sums.size(), 0.0);
      part.shape[op.axis] = values.extent(op.axis);
      if (values.size() > 0) add_by_index(op, values, indices, part, first, sums);
      part.origin[op.axis] = first;
      out.write(part.origin, dense_view(round_in_place<R>(sums.data(), sums.size()), sums.shape()));
    });
  }
}

template <int Rank, class Upstream, class Targets, class Values, class Indices>
void adjoint(context& ctx, const scatter_sum_op& op, const dims<Rank>& shape, const Upstream& d_out,
             const Targets& targets, Values&, Indices& indices) {
  op.give_gradient(ctx, shape, d_out, item<0>(targets), indices);
}

}  // namespace strida::detail::STRIDA_CPU
