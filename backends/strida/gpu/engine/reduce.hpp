#pragma once

// Each result is split into parts, one to a thread, and the parts are combined in a fixed order.
// Threads read runs along the input's innermost axis, which is moved to the end.

#include <algorithm>
#include <strida/gpu/engine/access.hpp>

namespace strida::detail::gpu {

/// Where the accumulator of each (result, part) lies. Neighbouring threads take neighbouring parts
/// if the input's innermost axis is reduced, and neighbouring results if not.
template <class Accumulator>
struct partial_results {
  Accumulator* data;
  int64_t results;
  int64_t parts;
  bool parts_inner;

  STRIDA_KERNEL Accumulator& operator()(int64_t result, int64_t part) const {
    return data[parts_inner ? result * parts + part : part * results + result];
  }

  /// Runs body((result, part), 1) for `count` results, or runs of them, and `busy` parts of each.
  template <class Shape, class Gpu, class Body>
  void for_each(const context<Gpu>& ctx, int64_t count, int64_t busy, const Body& body) const {
    for_each_run<single<Shape>>(ctx, dims<2>{count, busy},
                                parts_inner ? dims<2>{1, 0} : dims<2>{0, 1}, body);
  }
};

/// Part p takes every `parts`th run of terms, from run p on. If the innermost axis is kept, a
/// thread serves a run of results.
template <class Reducer, class Shape, int Rank, class Formula>
struct fold_terms_body {
  using index = typename Shape::index;
  device_formula<Shape, Rank, Formula> values;
  run_numbering<Shape, Rank> results;
  run_numbering<Shape, Rank> terms;
  index term_runs;
  dims<Rank> result_strides;
  dims<Rank> position_strides;
  partial_results<typename Reducer::accumulator> partial;

  /// `own` is (run of results, part).
  STRIDA_KERNEL void operator()(const registers<index, 2>& own, int) const {
    const auto origin = results.start(own[0]);
    const int width = results.length(origin);
    registers<typename Reducer::accumulator, Shape::width> totals;
    STRIDA_UNROLL
    for (int i = 0; i < Shape::width; ++i) totals[i] = Reducer::identity();
    for (index term = own[1]; term < term_runs; term += static_cast<index>(partial.parts)) {
      auto at = terms.start(term);
      const int length = partial.parts_inner ? terms.length(at) : width;
      const int64_t position = dot(position_of(at), position_strides);
      STRIDA_UNROLL
      for (int axis = 0; axis < Rank; ++axis) at[axis] += origin[axis];
      const auto run = converted<typename Reducer::input>(values(at, length));
      const int64_t step = partial.parts_inner ? position_strides[Rank - 1] : 0;
      STRIDA_UNROLL
      for (int i = 0; i < Shape::width; ++i) {
        if (i < length)
          totals[i] = Reducer::combine(totals[i], Reducer::lift(run[i], position + i * step));
      }
    }
    STRIDA_UNROLL
    for (int i = 1; i < Shape::width; ++i) {
      if (partial.parts_inner) totals[0] = Reducer::combine(totals[0], totals[i]);
    }
    STRIDA_UNROLL
    for (int i = 0; i < Shape::width; ++i) {
      if (i < width) partial(dot(position_of(origin), result_strides) + i, own[1]) = totals[i];
    }
  }
};

/// Folds the first `from` parts of each result into the first `to`.
template <class Reducer>
struct fold_parts_body {
  partial_results<typename Reducer::accumulator> partial;
  int64_t from;
  int64_t to;

  STRIDA_KERNEL typename Reducer::accumulator fold(int64_t result, int64_t first) const {
    auto total = Reducer::identity();
    for (int64_t part = first; part < from; part += to)
      total = Reducer::combine(total, partial(result, part));
    return total;
  }

  STRIDA_KERNEL void operator()(const registers<int64_t, 2>& own, int) const {
    partial(own[0], own[1]) = fold(own[0], own[1]);
  }
};

template <class Reducer, int Rank, class Target>
struct finish_reduction_body {
  Reducer reducer;
  fold_parts_body<Reducer> last_parts;
  dims<Rank> result_strides;
  writer<one_element, Target> out;

  STRIDA_KERNEL void operator()(const registers<int64_t, Rank>& at, int) const {
    write_element(out, at,
                  reducer.finish(last_parts.fold(dot(position_of(at), result_strides), 0)));
  }
};

/// The strides of the largest array in a flat tree, or row-major ones.
template <class Flat, int Rank>
dims<Rank> guiding_strides(const Flat& flat, const dims<Rank>& shape) {
  dims<Rank> strides = row_major(shape);
  for_each_node(flat, [&]<class Node>(const Node& node) {
    if constexpr (is_view<Node> && Node::rank == Rank) {
      if (node.shape() == shape) strides = node.strides();
    }
  });
  return strides;
}

template <class Gpu, class Reducer, class Target, class Flat, int Rank>
void reduce_into(context<Gpu>& ctx, const Reducer& reducer, const Target& target, const Flat& flat,
                 const dims<Rank>& shape) {
  constexpr int64_t least_runs = 8;  // in a part
  constexpr int64_t coalescing_parts = 32;
  constexpr int64_t fold = 32;
  const dims<Rank> kept = target.out.shape();
  const dims<Rank> strides = guiding_strides(flat, shape);
  dims<Rank> reduced = reduced_extents(shape, kept);
  const bool has_terms = product(reduced) > 0;
  const int64_t results = product(kept);
  for (int axis = 0; axis < Rank; ++axis) reduced[axis] = std::max<int64_t>(reduced[axis], 1);
  const int inner = innermost_axis(shape, strides);
  const auto moved = [inner](dims<Rank> values) {
    std::swap(values[inner], values[Rank - 1]);
    return values;
  };
  auto compiled = compile<typename Reducer::input>(flat, Rank);
  using formula = decltype(compiled.formula);
  for (int i = 0; i < formula::inputs; ++i)
    std::swap(compiled.operands[i].strides[inner], compiled.operands[i].strides[Rank - 1]);
  const dims<Rank> result_strides = row_major(moved(kept));

  using accumulator = typename Reducer::accumulator;
  partial_results<accumulator> partial{nullptr, results, 1, kept[inner] == 1};
  with_run_shape<4, Rank - 1>(fits_narrow(shape, kept, reduced, flat), [&]<class Shape>(Shape) {
    const run_numbering<Shape, Rank> result_runs(moved(kept), moved(strides));
    const run_numbering<Shape, Rank> term_runs(moved(reduced), moved(strides));
    partial.parts = std::clamp<int64_t>(term_runs.count() / least_runs, 1,
                                        std::max(ceil_div(busy_threads, result_runs.count()),
                                                 partial.parts_inner ? coalescing_parts : 1));
    partial.data = ctx.memory.template take<accumulator>(results * partial.parts);
    partial.template for_each<Shape>(
        ctx, result_runs.count(), partial.parts,
        fold_terms_body<Reducer, Shape, Rank, formula>{
            device_formula<Shape, Rank, formula>(compiled), result_runs, term_runs,
            static_cast<typename Shape::index>(has_terms ? term_runs.count() : 0), result_strides,
            moved(row_major(reduced)), partial});
  });
  int64_t parts = partial.parts;
  for (; parts > fold; parts = ceil_div(parts, fold)) {
    partial.template for_each<one_element>(
        ctx, results, ceil_div(parts, fold),
        fold_parts_body<Reducer>{partial, parts, ceil_div(parts, fold)});
  }
  for_each_run<one_element>(ctx, kept, moved(result_strides),
                            finish_reduction_body<Reducer, Rank, Target>{
                                reducer, {partial, parts, 1}, moved(result_strides), target});
}

}  // namespace strida::detail::gpu
