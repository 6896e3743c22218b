#pragma once

// Reads and sums whole rows.

#include <algorithm>
#include <strida/cpu/engine/pointwise.hpp>
#include <strida/cpu/simd/copy_short.hpp>

namespace strida::detail::STRIDA_CPU {

/// to += scale * from. The runs of fixed length become vectors, even at -O2.
template <class Sum, class T>
STRIDA_INLINE void add_row(Sum* __restrict to, const T* __restrict from, int64_t count,
                           Sum scale = 1) {
  constexpr int run = 4;
  int64_t c = 0;
  for (; c + run <= count; c += run) {
    STRIDA_UNROLL
    for (int i = 0; i < run; ++i) to[c + i] += scale * convert<Sum>(from[c + i]);
  }
  for (; c < count; ++c) to[c] += scale * convert<Sum>(from[c]);
}

/// A short row costs less than a call to the library's copy.
template <class R, class T>
STRIDA_INLINE void copy_row(R* to, const T* from, int64_t step, int64_t width) {
  if constexpr (std::same_as<R, T>) {
    if (step == 1) {
      const int64_t bytes = width * int64_t{sizeof(R)};
      return bytes <= 32 ? copy_short<32>(to, from, bytes) : void(std::copy_n(from, width, to));
    }
  }
  for (int64_t c = 0; c < width; ++c) to[c] = convert<R>(from[c * step]);
}

/// All of a source, in row-major order: its own array, or a copy in workspace.
template <class R, int Rank>
const R* dense_rows(context& ctx, source<R, Rank> values) {
  if (!values.lends(dense_view<host_space, R>(nullptr, values.shape))) values.memory = nullptr;
  return values.whole(ctx).data();
}

/// The same rows with contiguous channels, copied to workspace if they are not.
template <class T>
view<const T, 2> channel_rows(context& ctx, const view<const T, 2>& values) {
  if (values.stride(1) == 1 || values.extent(1) == 1 || values.extent(0) == 0) return values;
  const auto copy = temporary<T>(ctx, values.shape());
  evaluate(ctx, copy, values);
  return copy;
}

/// Each thread owns a range of the gradient's rows, and calls add(first row, end, their zeros). A
/// row's terms then come in the same order for any number of threads.
template <class R, int Rank, class Add>
void sum_rows(context& ctx, const sink<R, Rank>& gradient, int64_t work, const Add& add) {
  if (product(gradient.shape) == 0) return;
  work += product(gradient.shape);
  dims<Rank> most = gradient.shape;
  most[0] = ceil_div(most[0], team::size_for(ctx, most[0], work));
  const tiling<Rank> tasks(gradient.shape, most);
  const bool in_place = gradient.holds(dense_view<host_space, R>(nullptr, gradient.shape));
  const team crew(ctx, tasks.count(), work);
  const auto scratch = crew.scratch<R>(in_place ? 0 : product(most));
  crew.run([&](int worker, int64_t task) {
    const auto [origin, shape] = tasks[task];
    const auto sums = dense_view(in_place ? gradient.at(origin) : scratch[worker], shape);
    std::fill_n(sums.data(), sums.size(), R{});
    add(origin[0], origin[0] + shape[0], sums.data());
    if (!in_place) gradient.write(origin, sums);
  });
}

}  // namespace strida::detail::STRIDA_CPU
