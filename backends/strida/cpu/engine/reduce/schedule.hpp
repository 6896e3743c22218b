#pragma once

// Runs a reduction tile by tile. Where the results are few, each is split into parts, whose
// accumulators are combined in order at the end.

#include <strida/cpu/engine/pointwise/body.hpp>
#include <strida/cpu/engine/reduce/interface.hpp>
#include <strida/cpu/engine/reduce/plan.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/engine/reduce/fold.inl"
#define STRIDA_CPU_WITH_AVX512
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

/// A reducer without its type, so that the schedule is compiled only for each size of element.
struct reducer_code {
  const void* reducer;
  int64_t accumulator_bytes;
  row_fold fold;
  void (*start)(void* results, int64_t count);
  void (*combine)(void* results, const void* others, int64_t count);
  void (*finish)(const void* reducer, const void* results, void* out, int64_t count);
};

/// Folds the tile `part`, whose rows are contiguous, into `results`, which is dense over the axes
/// that are kept.
template <class Input>
void fold_tile(const reducer_code& code, const view<const Input, max_rank>& values,
               const box<max_rank>& part, std::byte* results, const dims<max_rank>& result_shape,
               const dims<max_rank>& position_strides) {
  constexpr int row_axis = max_rank - 2;
  constexpr int col_axis = max_rank - 1;
  dims<max_rank> result_strides = row_major(result_shape);
  for (int axis = 0; axis < max_rank; ++axis) {
    if (result_shape[axis] == 1) result_strides[axis] = 0;
  }
  box<max_rank> planes{{}, part.shape};
  const int64_t rows = std::exchange(planes.shape[row_axis], 1);
  const int64_t cols = std::exchange(planes.shape[col_axis], 1);
  const int64_t position = dot(part.origin, position_strides);
  for_each_position(planes, [&](const dims<max_rank>& at) {
    code.fold(&values[at], rows, cols, results + dot(at, result_strides) * code.accumulator_bytes,
              {values.stride(row_axis), result_strides[row_axis], result_strides[col_axis],
               position + dot(at, position_strides), position_strides[row_axis],
               position_strides[col_axis]});
  });
}

template <class Input, class Result>
void run_reduction(context& ctx, const reducer_code& code, const reduction& problem) {
  const workspace::scope scope(ctx.memory);
  const reduction_loop loop(ctx, problem);
  const auto in = loop.input<Input>();
  constexpr unsigned outer_axes = (1U << (max_rank - 1)) - 1;
  const bool in_place = in.memory != nullptr && in.strides[max_rank - 1] == 1;
  const reduction_plan plan(loop, in_place);
  const auto out = loop.output<Result>();
  const dims<max_rank> position_strides = loop.position_strides();
  const int64_t size = product(plan.results.tile());
  const int64_t tasks = plan.results.count() * plan.parts;
  const int64_t pitch = round_up(size * code.accumulator_bytes, cache_line);
  auto* const shared = ctx.memory.take<std::byte>(plan.parts > 1 ? tasks * pitch : 0);
  const team crew(ctx, tasks, product(loop.shape));
  const auto tiles = crew.scratch<Input>(reduction_plan::scratch_elements);
  const auto own = crew.scratch<std::byte>(pitch);
  const auto finished = crew.scratch<Result>(size);

  const auto deliver = [&](int worker, const box<max_rank>& where, const std::byte* results) {
    code.finish(code.reducer, results, finished[worker], product(where.shape));
    out.write(where.origin, dense_view(finished[worker], where.shape));
  };
  crew.run([&](int worker, int64_t task) {
    const box<max_rank> where = plan.results[task / plan.parts];
    std::byte* const results = plan.parts > 1 ? shared + task * pitch : own[worker];
    code.start(results, size);
    const int64_t run = ceil_div(plan.term_tiles, plan.parts);
    const int64_t first = task % plan.parts * run;
    for (int64_t index = first; index < std::min(first + run, plan.term_tiles); ++index) {
      box<max_rank> part = plan.terms[index].moved_by(where.origin);
      for (int axis = 0; axis < max_rank; ++axis) part.shape[axis] *= where.shape[axis];
      fold_tile<Input>(code,
                       in.read(part.origin, dense_view(tiles[worker], part.shape), outer_axes),
                       part, results, where.shape, position_strides);
    }
    if (plan.parts == 1) deliver(worker, where, results);
  });
  for (int64_t task = 0; plan.parts > 1 && task < tasks; task += plan.parts) {
    std::byte* const results = shared + task * pitch;
    for (int64_t part = 1; part < plan.parts; ++part)
      code.combine(results, results + part * pitch, size);
    deliver(0, plan.results[task / plan.parts], results);
  }
}

template <class Reducer>
row_fold fold_for(const context& ctx) {
  if constexpr (std::same_as<typename Reducer::input, float>) {
    return kernel_for(ctx, baseline::fold_rows<Reducer>, avx2::fold_rows<Reducer>,
                      avx512::fold_rows<Reducer>);
  } else {
    return kernel_for(ctx, baseline::fold_rows<Reducer>, avx2::fold_rows<Reducer>);
  }
}

template <class Reducer>
typename Reducer::accumulator reduce_kernels<Reducer>::fold_row(const context& ctx,
                                                                const typename Reducer::input* row,
                                                                int64_t count) {
  auto result = Reducer::identity();
  fold_for<Reducer>(ctx)(row, 1, count, &result, {.position_by_col = 1});
  return result;
}

template <class Reducer>
void reduce_kernels<Reducer>::reduce(context& ctx, const Reducer& reducer,
                                     const reduction& problem) {
  using A = typename Reducer::accumulator;
  using result = typename Reducer::result;
  const auto start = [](void* results, int64_t count) {
    std::fill_n(static_cast<A*>(results), count, Reducer::identity());
  };
  const auto combine = [](void* results, const void* others, int64_t count) {
    A* const first = static_cast<A*>(results);
    std::transform(first, first + count, static_cast<const A*>(others), first, Reducer::combine);
  };
  const auto finish = [](const void* erased, const void* results, void* out, int64_t count) {
    const Reducer rule = *static_cast<const Reducer*>(erased);
    for (int64_t i = 0; i < count; ++i)
      static_cast<result*>(out)[i] = rule.finish(static_cast<const A*>(results)[i]);
  };
  run_reduction<unsigned_of<sizeof(typename Reducer::input)>, unsigned_of<sizeof(result)>>(
      ctx, {&reducer, sizeof(A), fold_for<Reducer>(ctx), start, combine, finish}, problem);
}

}  // namespace strida::detail::STRIDA_CPU
