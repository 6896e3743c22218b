#pragma once

#include <algorithm>
#include <cstdlib>
#include <strida/cpu/engine/reduce/interface.hpp>

namespace strida::detail::STRIDA_CPU {

/// A reduction of any rank, restated on `max_rank` axes that follow its input's memory, with
/// neighbouring axes merged where they can be. The kernels are then compiled once for all ranks.
class reduction_loop {
 public:
  using extents = dims<max_rank>;

  reduction_loop(context& ctx, const reduction& problem)
      : values(problem.values), epilogue(problem.epilogue) {
    restate(ctx, problem.rank, problem.extents, problem.kept, problem.out, problem.positions);
  }

  template <class Input>
  source<Input, max_rank> input() const {
    source<Input, max_rank> in{values, shape, {}};
    if (values.kernel != nullptr) return in;
    in.strides = strides_of(values.inputs[0]);
    in.memory = reinterpret_cast<const Input*>(values.inputs[0].data);
    return in;
  }

  template <class Result>
  sink<Result, max_rank> output() const {
    return {epilogue, kept, strides_of(operands_[0]), operands_[0]};
  }

  extents position_strides() const { return strides_of(operands_[1]); }

  loop_body values;
  loop_body epilogue;
  extents shape;
  extents kept;

 private:
  static extents strides_of(const strided_operand& array) {
    extents strides;
    std::copy_n(array.strides, max_rank, strides.data());
    return strides;
  }

  /// Lists the axes longer than 1, innermost first by the strides of the input that varies most.
  int order_axes(int rank, const int64_t* extent, int* order) const {
    const int64_t* guide = operands_[0].strides;
    for (int64_t i = 0, most = 0; i < values.input_count; ++i) {
      const int64_t* const strides = values.inputs[i].strides;
      int64_t size = 1;
      for (int axis = 0; axis < rank; ++axis) size *= strides[axis] != 0 ? extent[axis] : 1;
      if (size > most) most = size, guide = strides;
    }
    const auto distance = [guide](int axis) {
      return guide[axis] != 0 ? std::abs(guide[axis]) : highest<int64_t>;
    };
    int axes = 0;
    for (int axis = rank - 1; axis >= 0; --axis) {
      if (extent[axis] == 1) continue;
      int at = axes++;
      for (; at > 0 && distance(order[at - 1]) > distance(axis); --at) order[at] = order[at - 1];
      order[at] = axis;
    }
    return axes;
  }

  [[gnu::noinline]] void restate(context& ctx, int rank, const int64_t* extent,
                                 const int64_t* kept_extent, const strided_operand& out,
                                 const strided_operand& positions) {
    const int count = 2 + values.input_count + epilogue.input_count;
    operands_ = ctx.memory.take<strided_operand>(2 * count);
    strided_operand* const given = operands_ + count;
    operands_[0] = out;
    operands_[1] = positions;
    std::copy_n(epilogue.inputs, epilogue.input_count,
                std::copy_n(values.inputs, values.input_count, operands_ + 2));
    std::copy_n(operands_, count, given);
    int order[max_rank];
    const int axes = order_axes(rank, extent, order);
    values.inputs = operands_ + 2;
    epilogue.inputs = values.inputs + values.input_count;

    for (int axis = 0; axis < max_rank; ++axis) shape[axis] = kept[axis] = 1;
    for (int i = 0; i < count; ++i) std::fill_n(operands_[i].strides, max_rank, 0);
    for (int next = 0, to = max_rank; next < axes; ++next) {
      const int from = order[next];
      bool merges = next > 0 && (kept[to] == 1) == (kept_extent[from] == 1);
      for (int i = 0; i < count && merges; ++i)
        merges = given[i].strides[from] == operands_[i].strides[to] * shape[to];
      if (!merges) {
        --to;
        for (int i = 0; i < count; ++i) operands_[i].strides[to] = given[i].strides[from];
      }
      shape[to] *= extent[from];
      kept[to] *= kept_extent[from];
    }
  }

  strided_operand* operands_ = nullptr;  // the output, the positions, then both bodies' inputs
};

/// How the values, their results and their positions advance over a block.
struct fold_steps {
  int64_t value_by_row = 0;
  int64_t result_by_row = 0;
  int64_t result_by_col = 0;
  int64_t position = 0;
  int64_t position_by_row = 0;
  int64_t position_by_col = 0;
};

using row_fold = void (*)(const void* values, int64_t rows, int64_t cols, void* results,
                          const fold_steps& steps);

/// Cuts a reduction into tasks. A task folds a run of tiles into the results of one box. Nothing
/// here depends on the number of threads.
struct reduction_plan {
  static constexpr int64_t scratch_elements = 4096;
  static constexpr int64_t part_elements = 1 << 17;
  static constexpr int64_t enough_tasks = 64;

  tiling<max_rank> results;
  tiling<max_rank> terms;
  int64_t term_tiles;
  int64_t parts;  ///< runs of tiles for each box of results

  /// Values that are read `in_place` need no scratch memory, so their tiles are larger.
  [[gnu::noinline]] reduction_plan(const reduction_loop& loop, bool in_place)
      : reduction_plan(loop.kept, at_least_one(reduced_extents(loop.shape, loop.kept)),
                       choose_tile(loop, in_place ? part_elements : scratch_elements),
                       product(loop.shape) == 0) {}

 private:
  reduction_plan(const dims<max_rank>& kept, const dims<max_rank>& reduced,
                 const dims<max_rank>& tile, bool empty)
      : results(kept, tile),
        terms(reduced, tile),
        term_tiles(empty ? 0 : terms.count()),
        parts(std::clamp<int64_t>(term_tiles * product(tile) / part_elements, 1,
                                  ceil_div(enough_tasks, results.count()))) {}

  static dims<max_rank> choose_tile(const reduction_loop& loop, int64_t elements) {
    dims<max_rank> tile = at_least_one(loop.shape);
    int64_t results = scratch_elements;
    for (int axis = max_rank - 1; axis >= 0; --axis) {
      if (tile[axis] == 1) continue;
      const bool kept = loop.kept[axis] > 1;
      tile[axis] = std::min(tile[axis], kept ? std::min(elements, results) : elements);
      elements /= tile[axis];
      if (kept) results /= tile[axis];
    }
    return tile;
  }

  static dims<max_rank> at_least_one(dims<max_rank> shape) {
    for (int axis = 0; axis < max_rank; ++axis) shape[axis] = std::max<int64_t>(shape[axis], 1);
    return shape;
  }
};

}  // namespace strida::detail::STRIDA_CPU
