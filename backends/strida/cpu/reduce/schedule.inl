// Runs a reduction tile by tile. Where the results are few, each is split into parts, whose
// accumulators are combined in order at the end.

/// Folds the tile `part`, whose rows are contiguous, into `results`, which is dense over the axes
/// that are kept.
template <class Reducer>
void fold_tile(const view<const typename Reducer::input, max_rank>& values,
               const box<max_rank>& part, typename Reducer::accumulator* results,
               const dims<max_rank>& result_shape, const dims<max_rank>& position_strides) {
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
    row_folder<Reducer>::run(&values[at], rows, cols, results + dot(at, result_strides),
                             {values.stride(row_axis), result_strides[row_axis],
                              result_strides[col_axis], position + dot(at, position_strides),
                              position_strides[row_axis], position_strides[col_axis]});
  });
}

template <class Reducer>
[[gnu::noinline]] void run_reduction(context& ctx, const Reducer& reducer,
                                     const reduction_loop& loop) {
  using input = typename Reducer::input;
  using accumulator = typename Reducer::accumulator;
  using result = typename Reducer::result;
  const auto in = loop.input<input>();
  constexpr unsigned outer_axes = (1U << (max_rank - 1)) - 1;
  const bool in_place = in.memory != nullptr && in.strides[max_rank - 1] == 1;
  const reduction_plan plan(loop, in_place);
  const auto out = loop.output<result>();
  const dims<max_rank> position_strides = loop.position_strides();
  const int64_t size = product(plan.results.tile());
  const int64_t tasks = plan.results.count() * plan.parts;
  const int64_t pitch = round_up(size, cache_line);
  auto* const shared = ctx.memory.take<accumulator>(plan.parts > 1 ? tasks * pitch : 0);
  const team crew(ctx, tasks, product(loop.shape));
  const auto tiles = crew.scratch<input>(reduction_plan::scratch_elements);
  const auto own = crew.scratch<accumulator>(size);
  const auto finished = crew.scratch<result>(size);

  const auto deliver = [&](int worker, const box<max_rank>& where, const accumulator* results) {
    const int64_t count = product(where.shape);
    for (int64_t i = 0; i < count; ++i) finished[worker][i] = reducer.finish(results[i]);
    out.write(where.origin, dense_view(finished[worker], where.shape));
  };
  crew.run([&](int worker, int64_t task) {
    const box<max_rank> where = plan.results[task / plan.parts];
    accumulator* const results = plan.parts > 1 ? shared + task * pitch : own[worker];
    std::fill_n(results, size, Reducer::identity());
    const int64_t run = ceil_div(plan.term_tiles, plan.parts);
    const int64_t first = task % plan.parts * run;
    for (int64_t index = first; index < std::min(first + run, plan.term_tiles); ++index) {
      box<max_rank> part = plan.terms[index].moved_by(where.origin);
      for (int axis = 0; axis < max_rank; ++axis) part.shape[axis] *= where.shape[axis];
      fold_tile<Reducer>(in.read(part.origin, dense_view(tiles[worker], part.shape), outer_axes),
                         part, results, where.shape, position_strides);
    }
    if (plan.parts == 1) deliver(worker, where, results);
  });
  for (int64_t task = 0; plan.parts > 1 && task < tasks; task += plan.parts) {
    accumulator* const results = shared + task * pitch;
    for (int64_t part = 1; part < plan.parts; ++part) {
      for (int64_t i = 0; i < size; ++i)
        results[i] = Reducer::combine(results[i], results[part * pitch + i]);
    }
    deliver(0, plan.results[task / plan.parts], results);
  }
}

template <class Reducer, class Target, class Flat, int Rank>
void reduce_into(context& ctx, const Reducer& reducer, const Target& target, const Flat& flat,
                 const dims<Rank>& shape) {
  using input = typename Reducer::input;
  using result = typename Reducer::result;
  if constexpr (std::is_same_v<Flat, view<const input, Rank>> && !finds_position<Reducer> &&
                requires { requires is_fused_result<decltype(target.epilogue)>; }) {
    // One short row needs no plan.
    if (target.out.size() == 1 && flat.shape() == shape && flat.size() <= one_row_elements &&
        is_row_major(flat)) {
      const result total = reducer.finish(
          row_folder<Reducer>::across(flat.data(), flat.size(), Reducer::identity()));
      *target.out.data() = convert<typename decltype(target.out)::value_type>(total);
      return;
    }
  }
  const workspace::scope scope(ctx.memory);
  run_reduction(ctx, reducer,
                reduction_loop(ctx, make_source<input>(flat, shape), make_sink<result>(target),
                               finds_position<Reducer>));
}
