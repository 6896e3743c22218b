#pragma once

#include <algorithm>
#include <strida/cpu/engine/threads.hpp>
#include <strida/ops/resizing/resize.hpp>

namespace strida::detail::STRIDA_CPU {

/// A matrix whose row i has weights for the inputs [first, first + count). Both ends of that range
/// grow with i.
template <class Real>
struct band_matrix {
  struct row {
    int64_t first;
    int64_t count;
    Real* weight;
  };
  row* rows;
  int64_t outputs;
  int64_t inputs;
  bool copies;

  struct range {
    int64_t first;
    int64_t count;
  };

  /// The inputs that `count` outputs from `output` on read. Never empty.
  range reads(int64_t output, int64_t count) const {
    const row& last = rows[output + count - 1];
    const int64_t first = std::min(rows[output].first, inputs - 1);
    return {first, std::max<int64_t>(last.first + last.count - first, 1)};
  }

  int64_t most_taps() const {
    int64_t most = 0;
    for (int64_t output = 0; output < outputs; ++output) most = std::max(most, rows[output].count);
    return most;
  }

  /// The most inputs that a tile reads, when the outputs are cut into tiles of `tile`.
  [[gnu::noinline]] int64_t most_read(int64_t tile) const {
    int64_t most = 1;
    for (int64_t output = 0; output < outputs; output += tile) {
      most = std::max(most, reads(output, std::min(tile, outputs - output)).count);
    }
    return most;
  }
};

template <class Real>
[[gnu::noinline]] typename band_matrix<Real>::row band_of(const resize_axis<Real>& axis,
                                                          int64_t output, Real* weights) {
  const pixel_span span = axis.span(output);
  axis.weights(output, weights);
  return {span.first, span.count, weights};
}

/// Writes the rows of `count` outputs from `first` on, with room for the axis's most taps in each.
template <class Real>
using band_writer = void (*)(const resize_axis<Real>& axis, int64_t first, int64_t count,
                             typename band_matrix<Real>::row* rows, Real* weights);

template <class Real>
[[gnu::noinline]] band_matrix<Real> tabulate(context& ctx, band_writer<Real> write,
                                             const resize_axis<Real>& axis) {
  auto* const rows = ctx.memory.take<typename band_matrix<Real>::row>(axis.outputs);
  Real* const weights = ctx.memory.take<Real>(axis.outputs * axis.max_taps);
  for_each_range(ctx, axis.outputs, 1024, 4 * axis.max_taps, [&](int64_t begin, int64_t end) {
    write(axis, begin, end - begin, rows + begin, weights + begin * axis.max_taps);
  });
  return {rows, axis.outputs, axis.inputs, axis.copies()};
}

template <class Real>
band_matrix<Real> transposed(context& ctx, const band_matrix<Real>& matrix) {
  using row = typename band_matrix<Real>::row;
  int64_t total = 0;
  for (int64_t output = 0; output < matrix.outputs; ++output) total += matrix.rows[output].count;
  row* const rows = ctx.memory.take<row>(matrix.inputs);
  Real* weight = ctx.memory.take<Real>(total);
  for (int64_t input = 0, first = 0; input < matrix.inputs; ++input) {
    while (first < matrix.outputs && matrix.rows[first].first + matrix.rows[first].count <= input) {
      ++first;
    }
    rows[input] = {first, 0, weight};
    for (int64_t output = first; output < matrix.outputs && matrix.rows[output].first <= input;
         ++output) {
      *weight++ = matrix.rows[output].weight[input - matrix.rows[output].first];
      ++rows[input].count;
    }
  }
  return {rows, matrix.inputs, matrix.outputs, matrix.copies};
}

}  // namespace strida::detail::STRIDA_CPU
