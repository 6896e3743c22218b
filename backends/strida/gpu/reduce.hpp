#pragma once

// Each result is split into parts, one to a thread, and the parts are combined in a fixed order.

#include <algorithm>
#include <strida/gpu/access.hpp>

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
  STRIDA_KERNEL int64_t result_of(int64_t thread, int64_t busy_parts) const {
    return parts_inner ? thread / busy_parts : thread % results;
  }
  STRIDA_KERNEL int64_t part_of(int64_t thread, int64_t busy_parts) const {
    return parts_inner ? thread % busy_parts : thread / results;
  }
};

/// Part p takes every `parts`th term, from term p on.
template <class Reducer, class Shape, int Rank, class Flat>
struct fold_terms_body {
  reader<typename Reducer::input, Shape, Rank, Flat> values;
  run_numbering<Shape, Rank> results;
  run_numbering<Shape, Rank> terms;
  int64_t term_count;
  dims<Rank> position_strides;
  partial_results<typename Reducer::accumulator> partial;

  STRIDA_KERNEL void operator()(int64_t thread) const {
    const auto origin = results.start(partial.result_of(thread, partial.parts));
    auto total = Reducer::identity();
    for (int64_t term = partial.part_of(thread, partial.parts); term < term_count;
         term += partial.parts) {
      auto at = terms.start(term);
      int64_t position = 0;
      STRIDA_UNROLL
      for (int axis = 0; axis < Rank; ++axis) {
        position += at[axis] * position_strides[axis];
        at[axis] += origin[axis];
      }
      total = Reducer::combine(total, Reducer::lift(values(at)[0], position));
    }
    partial.data[thread] = total;
  }
};

/// Folds the first `from` parts of each result into the first `to`.
template <class Reducer>
struct fold_parts_body {
  partial_results<typename Reducer::accumulator> partial;
  int64_t from;
  int64_t to;

  STRIDA_KERNEL void operator()(int64_t thread) const {
    const int64_t result = partial.result_of(thread, to);
    auto total = Reducer::identity();
    for (int64_t part = partial.part_of(thread, to); part < from; part += to)
      total = Reducer::combine(total, partial(result, part));
    partial(result, partial.part_of(thread, to)) = total;
  }
};

template <class Reducer, int Rank, class Target>
struct finish_reduction_body {
  using shape = run_shape<int64_t, 1, 0>;

  Reducer reducer;
  run_numbering<shape, Rank> results;
  partial_results<typename Reducer::accumulator> partial;
  writer<shape, Target> out;

  STRIDA_KERNEL void operator()(int64_t result) const {
    out(results.start(result), 1,
        registers<typename Reducer::result, 1>{reducer.finish(partial(result, 0))});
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
  constexpr int64_t busy_threads = 1 << 18;
  constexpr int64_t least_terms = 8;  // in a part
  constexpr int64_t coalescing_parts = 32;
  constexpr int64_t fold = 64;
  const dims<Rank> kept = target.out.shape();
  const dims<Rank> strides = guiding_strides(flat, shape);
  dims<Rank> reduced = reduced_extents(shape, kept);
  const int64_t terms = product(reduced);
  const int64_t results = product(kept);
  int inner = 0;
  for (int axis = 0; axis < Rank; ++axis) {
    reduced[axis] = std::max<int64_t>(reduced[axis], 1);
    if (shape[inner] == 1 ||
        (shape[axis] > 1 && std::abs(strides[axis]) <= std::abs(strides[inner])))
      inner = axis;
  }
  const bool parts_inner = kept[inner] == 1;
  const int64_t parts = std::clamp<int64_t>(
      terms / least_terms, 1,
      std::max(ceil_div(busy_threads, results), parts_inner ? coalescing_parts : 1));
  using accumulator = typename Reducer::accumulator;
  const partial_results<accumulator> partial{ctx.memory.template take<accumulator>(results * parts),
                                             results, parts, parts_inner};

  with_run_shape<1, 0>(fits_narrow(shape, kept, reduced, flat), [&]<class Shape>(Shape) {
    ctx.for_each_index(
        results * parts,
        fold_terms_body<Reducer, Shape, Rank, Flat>{
            flat, {kept, strides}, {reduced, strides}, terms, row_major(reduced), partial});
  });
  for (int64_t from = parts; from > 1; from = ceil_div(from, fold)) {
    ctx.for_each_index(results * ceil_div(from, fold),
                       fold_parts_body<Reducer>{partial, from, ceil_div(from, fold)});
  }
  ctx.for_each_index(results, finish_reduction_body<Reducer, Rank, Target>{
                                  reducer, {kept, strides}, partial, target});
}

}  // namespace strida::detail::gpu
