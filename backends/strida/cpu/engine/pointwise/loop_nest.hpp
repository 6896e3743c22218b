#pragma once

// Cuts a strided pointwise loop into 2-D blocks whose rows a kernel can read as plain arrays. An
// operand that is not contiguous within a block is staged through a buffer on the stack. Where a
// whole plane is small, as a voxel's points are, a block is a stack of them.

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <strida/core/buffer.hpp>
#include <strida/cpu/engine/pointwise/interface.hpp>
#include <utility>

namespace strida::detail::STRIDA_CPU {

class loop_nest {
 public:
  [[gnu::noinline]] explicit loop_nest(const strided_loop& loop)
      : body_(loop.body), count_(loop.body.input_count + 1), stream_(loop.stream) {
    const auto& [body, rank, origin, extents, out, fused, stream] = loop;
    int order[max_rank];
    const int axes = order_axes(out, rank, extents, order);
    for (int i = 0; i < count_; ++i) {
      const bool placed = i == 0 || i - 1 == body.fused_slot;
      const strided_operand& from = i == 0 ? out : placed ? *fused : body.inputs[i - 1];
      int64_t offset = 0;
      for (int axis = 0; axis < rank && !placed; ++axis)
        offset += origin[axis] * from.strides[axis];
      for (int to = 0; to < axes; ++to) {
        // Walk the output forwards.
        const bool reversed = out.strides[order[to]] < 0;
        const int64_t stride = from.strides[order[to]];
        if (reversed) offset += (extents[order[to]] - 1) * stride;
        operands_[i].strides[to] = reversed ? -stride : stride;
      }
      operands_[i].data = from.data + offset * from.element_bytes;
      operands_[i].element_bytes = from.element_bytes;
    }
    for (int from = 0; from < axes; ++from) append_axis(from, extents[order[from]]);
    choose_blocks();
  }

  int64_t blocks() const { return blocks_; }
  int64_t block_size() const { return block_layers_ * block_rows_ * block_cols_; }

  [[gnu::noinline]] void run(int64_t first_block, int64_t end_block) const {
    alignas(cache_line) std::byte stage[stage_bytes];
    const std::byte* staged_from[max_inputs + 1];
    std::fill_n(staged_from, count_, nullptr);
    int64_t position[max_rank] = {};
    for (int64_t axis = rank_ - 1, rest = first_block; rest > 0; --axis) {
      const int64_t steps = ceil_div(extents_[axis], step(static_cast<int>(axis)));
      position[axis] = rest % steps * step(static_cast<int>(axis));
      rest /= steps;
    }
    for (int64_t index = first_block; index < end_block; ++index) {
      if (transposes_ && stream_) fetch_next_block(position);
      run_block(position, stage, staged_from);
      for (int axis = rank_ - 1; axis >= 0; --axis) {
        position[axis] += step(axis);
        if (position[axis] < extents_[axis]) break;
        position[axis] = 0;
      }
    }
  }

 private:
  static constexpr int64_t stage_bytes = 32768;
  static constexpr int64_t max_staged_block = 2048;  // elements
  static constexpr int64_t max_direct_block = 16384;
  static constexpr int64_t short_row = 16;  // shorter rows are joined before a kernel sees them
  static constexpr int64_t transposed_rows = 64;

  /// The axes longer than 1, with the output's smallest stride last.
  static int order_axes(const strided_operand& out, int rank, const int64_t* extents, int* order) {
    int axes = 0;
    for (int axis = 0; axis < rank; ++axis) {
      if (extents[axis] == 1) continue;
      int at = axes++;
      for (; at > 0 && std::abs(out.strides[order[at - 1]]) < std::abs(out.strides[axis]); --at) {
        order[at] = order[at - 1];
      }
      order[at] = axis;
    }
    return axes;
  }

  /// Adds an inner axis, merging it with the last one if every operand allows.
  void append_axis(int from, int64_t extent) {
    bool merges = rank_ > 0;
    for (int i = 0; i < count_ && merges; ++i) {
      merges = operands_[i].strides[rank_ - 1] == operands_[i].strides[from] * extent;
    }
    if (!merges) extents_[rank_++] = 1;
    extents_[rank_ - 1] *= extent;
    for (int i = 0; i < count_; ++i) operands_[i].strides[rank_ - 1] = operands_[i].strides[from];
  }

  void swap_axes(int a, int b) {
    std::swap(extents_[a], extents_[b]);
    for (int i = 0; i < count_; ++i) std::swap(operands_[i].strides[a], operands_[i].strides[b]);
  }

  /// An axis along which some input is contiguous while it is strided along the columns, or -1.
  int transposed_axis() const {
    for (int i = 1; i < count_; ++i) {
      if (std::abs(col_stride(i)) <= 1) continue;
      for (int axis = 0; axis < rank_ - 1; ++axis) {
        if (operands_[i].strides[axis] == 1) return axis;
      }
    }
    return -1;
  }

  void choose_blocks() {
    while (rank_ < 2) {
      extents_[rank_] = 1;
      for (int i = 0; i < count_; ++i) operands_[i].strides[rank_] = rank_ == 0 ? 1 : 0;
      if (++rank_ == 2) swap_axes(0, 1);
    }
    const int64_t cols = extents_[rank_ - 1];
    const int transposed = transposed_axis();
    if (transposed >= 0) {
      swap_axes(transposed, rank_ - 2);
    } else if (cols * extents_[rank_ - 2] < (cols < short_row ? 2 : 4) * short_row) {
      swap_axes(static_cast<int>(std::max_element(extents_, extents_ + rank_ - 1) - extents_),
                rank_ - 2);
    }
    const int64_t rows = extents_[rank_ - 2];
    transposes_ = transposed >= 0;
    joins_rows_ = cols < short_row && rows > 1;
    joins_layers_ = body_.kernel != nullptr && joins_rows_ && !transposes_ && rank_ > 2 &&
                    4 * rows * cols <= max_staged_block;

    int staged = 0;
    int widest = 1;
    for (int i = 0; i < count_; ++i) {
      staged += needs_stage(i) ? 1 : 0;
      widest = std::max(widest, operands_[i].element_bytes);
    }
    int64_t size = max_direct_block;
    if (staged > 0) {
      stage_pitch_ = stage_bytes / staged / int64_t{cache_line} * int64_t{cache_line};
      size = std::min((transposes_ ? 2 : 1) * max_staged_block, stage_pitch_ / widest);
    }
    const int64_t least_rows = transposed >= 0 ? std::min(rows, transposed_rows) : 1;
    block_cols_ = std::min(cols, std::max(size / least_rows / short_row, int64_t{1}) * short_row);
    block_rows_ = std::min(rows, size / block_cols_);
    if (joins_layers_)
      block_layers_ = std::clamp<int64_t>(size / (rows * cols), 1, extents_[rank_ - 3]);
    for (int axis = 0; axis < rank_; ++axis) blocks_ *= ceil_div(extents_[axis], step(axis));
  }

  int64_t row_stride(int i) const { return operands_[i].strides[rank_ - 2]; }
  int64_t col_stride(int i) const { return operands_[i].strides[rank_ - 1]; }
  int64_t step(int axis) const {
    return axis == rank_ - 1   ? block_cols_
           : axis == rank_ - 2 ? block_rows_
           : axis == rank_ - 3 ? block_layers_
                               : 1;
  }
  /// Whether the rows run on evenly from one layer to the next.
  bool runs_on(int i) const {
    return !joins_layers_ || operands_[i].strides[rank_ - 3] == extents_[rank_ - 2] * row_stride(i);
  }
  bool needs_stage(int i) const {
    return col_stride(i) != 1 || (joins_rows_ && row_stride(i) != extents_[rank_ - 1]) ||
           !runs_on(i);
  }
  block_copier copier(int i) const {
    return body_.copiers[__builtin_ctz(to_unsigned(operands_[i].element_bytes))];
  }

  /// A transposed input is read in short pieces, each from another page, which the processor does
  /// not foresee.
  void fetch_next_block(const int64_t* position) const {
    const int64_t cols =
        std::min(block_cols_, extents_[rank_ - 1] - position[rank_ - 1] - block_cols_);
    for (int i = 1; i < count_; ++i) {
      const int64_t size = operands_[i].element_bytes;
      if (row_stride(i) != 1 || col_stride(i) * size < 4096) continue;
      const std::byte* const first = block_at(i, position).data;
      for (int64_t col = block_cols_; col < block_cols_ + cols; ++col) {
        for (int64_t offset = 0; offset < block_rows_ * size; offset += cache_line)
          __builtin_prefetch(first + col * col_stride(i) * size + offset, 0, 2);
      }
    }
  }

  block block_at(int i, const int64_t* position) const {
    int64_t offset = 0;
    for (int axis = 0; axis < rank_; ++axis) offset += position[axis] * operands_[i].strides[axis];
    return {const_cast<std::byte*>(operands_[i].data) + offset * operands_[i].element_bytes,
            row_stride(i), col_stride(i)};
  }

  /// Copies `layers` of operand i, between its own memory and the stage, in either direction.
  void move(int i, block to, block from, bool stages, int64_t layers, int64_t rows,
            int64_t cols) const {
    if (layers == 1 || runs_on(i)) return copier(i)(to, from, layers * rows, cols, false);
    const int64_t bytes = operands_[i].element_bytes;
    const int64_t own = operands_[i].strides[rank_ - 3] * bytes;
    const int64_t staged = rows * cols * bytes;
    for (int64_t layer = 0; layer < layers; ++layer) {
      copier(i)({to.data + layer * (stages ? staged : own), to.row_stride, to.col_stride},
                {from.data + layer * (stages ? own : staged), from.row_stride, from.col_stride,
                 from.busy_gaps},
                rows, cols, false);
    }
  }

  void run_block(const int64_t* position, std::byte* stage, const std::byte** staged_from) const {
    const int64_t layers =
        joins_layers_ ? std::min(block_layers_, extents_[rank_ - 3] - position[rank_ - 3]) : 1;
    const int64_t rows = std::min(block_rows_, extents_[rank_ - 2] - position[rank_ - 2]);
    const int64_t cols = std::min(block_cols_, extents_[rank_ - 1] - position[rank_ - 1]);
    const block out = block_at(0, position);
    const bool copies = body_.kernel == nullptr;
    // Only contiguous rows can be streamed, so a streamed copy of anything else is staged first.
    if (copies && !(stream_ && needs_stage(1) && !needs_stage(0)))
      return copier(0)(out, block_at(1, position), rows, cols, stream_);
    kernel_rows blocks[max_inputs + 1];
    for (int i = 0; i < count_; ++i) {
      block rows_of = block_at(i, position);
      if (needs_stage(i)) {
        const bool rows_repeat = i > 0 && row_stride(i) == 0 && !joins_rows_;
        const block staged{stage, rows_repeat ? 0 : cols, 1};
        stage += stage_pitch_;
        // A broadcast operand is often the same as in the last whole block, or the start of that.
        const bool whole = layers * rows * cols == block_size();
        const bool starts = cols == block_cols_ && (layers == 1 || rows == block_rows_);
        if (i > 0 && (staged_from[i] != rows_of.data || !starts)) {
          rows_of.busy_gaps = rows_of.data == out.data;
          move(i, staged, rows_of, true, layers, rows_repeat ? 1 : rows, cols);
          staged_from[i] = whole ? rows_of.data : nullptr;
        }
        rows_of = staged;
      }
      if (copies && i == 1) return copier(0)(out, rows_of, rows, cols, true);
      blocks[i] = {rows_of.data, rows_of.row_stride * operands_[i].element_bytes,
                   operands_[i].element_bytes};
    }
    body_.kernel(body_.formula, blocks, joins_rows_ ? 1 : rows,
                 joins_rows_ ? layers * rows * cols : cols, stream_ && !needs_stage(0));
    if (needs_stage(0)) move(0, out, {blocks[0].data, cols, 1}, false, layers, rows, cols);
  }

  const loop_body& body_;
  int count_;  // of operands; the output is the first
  bool stream_;
  bool joins_rows_ = false;
  bool joins_layers_ = false;
  bool transposes_ = false;
  int rank_ = 0;
  int64_t block_layers_ = 1;
  int64_t block_rows_ = 1;
  int64_t block_cols_ = 1;
  int64_t blocks_ = 1;
  int64_t stage_pitch_ = 0;
  int64_t extents_[max_rank];
  strided_operand operands_[max_inputs + 1];
};

}  // namespace strida::detail::STRIDA_CPU
