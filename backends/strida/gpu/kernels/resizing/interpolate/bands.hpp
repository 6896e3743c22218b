#pragma once

// A resizing applies one banded matrix to the rows of every plane, and another to its columns.
// Backward uses the transposed matrices, so it gathers too, and needs no atomics.

#include <strida/gpu/engine/access.hpp>
#include <strida/ops/resizing/resize.hpp>

namespace strida::detail::gpu {

/// One row of a matrix: its result reads `count` values from `first` on, and its weights start at
/// `offset`. Both ends grow with the result's number.
struct band {
  int64_t first;
  int64_t count;
  int64_t offset;
};

template <class Real>
struct band_matrix {
  band* bands;
  Real* weights;
};

/// A few neighbouring taps of a band, with their weights in registers.
template <class Real, class Index>
class tap_group {
 public:
  static constexpr int size = 4;

  /// A result's first taps, if it has any.
  STRIDA_KERNEL tap_group(const band_matrix<Real>& matrix, Index result)
      : first_(static_cast<Index>(matrix.bands[result].first)),
        left_(static_cast<Index>(matrix.bands[result].count)),
        source_(matrix.weights + matrix.bands[result].offset) {
    load();
  }

  /// Moves on to the next taps, unless these are the last.
  STRIDA_KERNEL bool advance() {
    if (left_ <= size) return false;
    first_ += size;
    left_ -= size;
    source_ += size;
    load();
    return true;
  }

  /// Adds read(value's number), weighted, for each tap. All are read before any is needed.
  template <int Width, class Read>
  STRIDA_KERNEL void filter(registers<Real, Width>& sum, const Read& read) const {
    registers<Real, Width> values[size] = {};
    STRIDA_UNROLL
    for (int k = 0; k < size; ++k) {
      if (k >= left_) continue;
      values[k] = read(first_ + k);
    }
    STRIDA_UNROLL
    for (int k = 0; k < size; ++k) add_scaled(sum, weights_[k], values[k]);
  }

 private:
  STRIDA_KERNEL void load() {
    STRIDA_UNROLL
    for (int k = 0; k < size; ++k) weights_[k] = k < left_ ? source_[k] : 0;
  }

  Index first_;
  Index left_;
  const Real* source_;
  registers<Real, size> weights_;
};

/// Both axes are tabulated in one launch: `at` is (axis, number).
template <class Real>
struct tabulate_body {
  resize_axis<Real> axes[2];
  band_matrix<Real> matrices[2];

  STRIDA_KERNEL void operator()(const registers<int64_t, 2>& at, int) const {
    const resize_axis<Real> axis = axes[at[0]];
    const int64_t output = at[1];
    if (output >= axis.outputs) return;
    const pixel_span span = axis.span(output);
    matrices[at[0]].bands[output] = {span.first, span.count, output * axis.max_taps};
    axis.weights(output, matrices[at[0]].weights + output * axis.max_taps);
  }
};

template <class Real>
struct transpose_body {
  resize_axis<Real> axes[2];
  band_matrix<Real> matrices[2];
  band_matrix<Real> transposed[2];

  STRIDA_KERNEL void operator()(const registers<int64_t, 2>& at, int) const {
    const int64_t input = at[1];
    if (input >= axes[at[0]].inputs) return;
    const int64_t outputs = axes[at[0]].outputs;
    const band* const bands = matrices[at[0]].bands;
    const int64_t first =
        first_where(outputs, [&](int64_t o) { return bands[o].first + bands[o].count > input; });
    // Room is left for every weight of an earlier input.
    band own{first, 0, first * axes[at[0]].max_taps};
    for (; first + own.count < outputs && bands[first + own.count].first <= input; ++own.count)
      own.offset += input - bands[first + own.count].first;
    transposed[at[0]].bands[input] = own;
    for (int64_t k = 0; k < own.count; ++k) {
      const band from = bands[first + k];
      transposed[at[0]].weights[own.offset + k] =
          matrices[at[0]].weights[from.offset + input - from.first];
    }
  }
};

template <class Real>
struct resize_matrices {
  band_matrix<Real> rows;
  band_matrix<Real> cols;
};

template <class Gpu, class Real>
band_matrix<Real> new_matrix(context<Gpu>& ctx, const resize_axis<Real>& axis, int64_t results) {
  return {ctx.memory.template take<band>(results),
          ctx.memory.template take<Real>(axis.outputs * axis.max_taps)};
}

template <class Gpu, class Real>
resize_matrices<Real> forward_matrices(context<Gpu>& ctx, const resize_op<Real>& op) {
  const resize_matrices<Real> by{new_matrix(ctx, op.rows, op.rows.outputs),
                                 new_matrix(ctx, op.cols, op.cols.outputs)};
  const dims<2> shape{2, std::max(op.rows.outputs, op.cols.outputs)};
  for_each_run<one_element>(ctx, shape, row_major(shape),
                            tabulate_body<Real>{{op.rows, op.cols}, {by.rows, by.cols}});
  return by;
}

template <class Gpu, class Real>
resize_matrices<Real> transposed_matrices(context<Gpu>& ctx, const resize_op<Real>& op) {
  const resize_matrices<Real> from = forward_matrices(ctx, op);
  const resize_matrices<Real> by{new_matrix(ctx, op.rows, op.rows.inputs),
                                 new_matrix(ctx, op.cols, op.cols.inputs)};
  const dims<2> shape{2, std::max(op.rows.inputs, op.cols.inputs)};
  for_each_run<one_element>(
      ctx, shape, row_major(shape),
      transpose_body<Real>{{op.rows, op.cols}, {from.rows, from.cols}, {by.rows, by.cols}});
  return by;
}

}  // namespace strida::detail::gpu
