#pragma once

// Reduces the rows that each of some lists names. ops/groups/folds.hpp has the reductions. A thread
// takes a run of channels of one list, and a tree holds the totals of a hot segment's rows.

#include <algorithm>
#include <strida/gpu/primitives/scattered_sums.hpp>
#include <strida/gpu/primitives/sum_tree.hpp>
#include <strida/ops/groups/folds.hpp>
#include <strida/ops/groups/index_lists.hpp>

namespace strida::detail::gpu {

/// For lists of any length.
struct long_lists {
  static constexpr int width = 4;  // of a thread's run
  static constexpr bool has_tree = true;
};

/// For lists that a window bounds, which would not repay the tree's launches.
template <class T>
struct short_lists {
  static constexpr int width = packet_width<T>;
  static constexpr bool has_tree = false;
};

/// The tree keeps every chain of additions short, so floats need no wider totals, which most GPUs
/// add dozens of times more slowly.
template <class Real>
using tree_sum_fold = sum_fold<Real, Real>;

/// In the place of a result that is not wanted.
using discarded = no_gradient;

/// The list that counts the slots from `first` to `last`, or -1.
template <class Space>
STRIDA_KERNEL int32_t owner_of(const capped_lists<Space>& lists, int32_t first, int32_t last) {
  const int32_t list = first_where(static_cast<int32_t>(lists.count()),
                                   [&](int32_t i) { return lists.end_slot(i) > first; });
  return list < lists.count() && lists.first_slot(list) <= first &&
                 last - lists.first_slot(list) < lists.size(list)
             ? list
             : -1;
}

/// The row-major number of a position of (N, C, ...), without its channel.
template <class Index, int Rank>
STRIDA_KERNEL Index list_at(const registers<Index, Rank>& at, const dims<Rank>& shape) {
  Index list = at[0];
  STRIDA_UNROLL
  for (int axis = 2; axis < Rank; ++axis) list = list * static_cast<Index>(shape[axis]) + at[axis];
  return list;
}

template <class Shape, class Space, class Fold, class Reader>
struct folded_rows {
  using index = typename Shape::index;
  using tree = sum_tree<typename Fold::total>;
  using run = registers<typename Fold::total, Shape::width>;
  capped_lists<Space> lists;
  Fold fold;
  Reader values;
  int64_t count;  // of the rows
  tree hot;

  STRIDA_KERNEL void add_row(run& totals, int32_t slot, index channel, int length) const {
    const int32_t member = lists.member(slot);
    const auto row = values({member, channel}, length);
    STRIDA_UNROLL
    for (int i = 0; i < Shape::width; ++i) totals[i] += fold.term(row[i], slot, member);
  }
};

template <class Rows>
struct fold_leaf_body {
  using tree = typename Rows::tree;
  Rows rows;

  STRIDA_KERNEL void operator()(const registers<typename Rows::index, 2>& at, int length) const {
    const auto leaf = static_cast<int32_t>(at[0]);
    const int32_t first = leaf * tree::fan;
    const int32_t list = owner_of(rows.lists, first, first + tree::fan - 1);
    if (at[1] == 0) rows.hot.owner(leaf) = list < 0 ? tree::mixed : list;
    if (list < 0) return;
    typename Rows::run totals{};
    for (int i = 0; i < tree::fan; ++i) rows.add_row(totals, first + i, at[1], length);
    STRIDA_UNROLL
    for (int i = 0; i < totals.size; ++i) rows.hot.row(leaf)[at[1] + i] = totals[i];
  }
};

template <class Real, class Shape, bool HasTree, int Rank, class Rows, class Values,
          class Positions>
struct fold_list_body {
  Rows rows;
  dims<Rank> shape;
  writer<Shape, Values> values;
  writer<Shape, Positions> positions;

  STRIDA_KERNEL void operator()(const registers<typename Shape::index, Rank>& at,
                                int length) const {
    const auto list = list_at(at, shape);
    const int32_t size = rows.lists.size(list);
    typename Rows::run totals{};
    for (int32_t slot = rows.lists.first_slot(list), end = slot + size; slot < end;) {
      if (HasTree && rows.hot.starts_node(slot, end)) {
        const auto* const node = rows.hot.take_node(slot, end) + at[1];
        STRIDA_UNROLL
        for (int i = 0; i < Shape::width; ++i) totals[i] += node[i];
      } else {
        rows.add_row(totals, slot++, at[1], length);
      }
    }
    registers<Real, Shape::width> found;
    STRIDA_UNROLL
    for (int i = 0; i < Shape::width; ++i) found[i] = rows.fold.value(totals[i], size);
    values(at, length, found);
    if constexpr (wanted<Positions>) {
      registers<int32_t, Shape::width> places;
      STRIDA_UNROLL
      for (int i = 0; i < Shape::width; ++i) places[i] = rows.fold.position(totals[i], rows.count);
      positions(at, length, places);
    }
  }
};

/// One pass over `rows` gives the `values` and, if the fold has them, their `positions`. The
/// channels of those are axis 1 of `shape`, and its other axes number the lists. Neighbouring
/// threads take a list's channels whatever the results' layout, as rows outnumber lists.
template <class Real, class Tuning = long_lists, class Gpu, class Rows, class Fold, int Rank,
          class Values, class Positions = discarded>
void segment_reduce(context<Gpu>& ctx, const capped_lists<typename Gpu::space>& lists,
                    const Rows& rows, const Fold& fold, const dims<Rank>& shape,
                    const Values& values, const Positions& positions = {}) {
  const sum_tree<typename Fold::total> hot(
      ctx, lists.slots(), Tuning::has_tree ? std::min(lists.most, lists.slots()) : 0,
      round_up(shape[1], Tuning::width));
  with_run_shape<Tuning::width, 1>(
      fits_narrow(rows.shape(), rows, values, positions), [&]<class Shape>(Shape) {
        using folded = folded_rows<Shape, typename Gpu::space, Fold, reader<Real, Shape, 2, Rows>>;
        const folded all{lists, fold, rows, rows.shape()[0], hot};
        if constexpr (Tuning::has_tree) {
          const dims<2> leaves{hot.leaves(), shape[1]};
          for_each_run<Shape>(ctx, leaves, row_major(leaves), fold_leaf_body<folded>{all});
          hot.sum_upper_levels(ctx);
        }
        for_each_run<Shape>(
            ctx, shape, strides_with_inner(shape, 1),
            fold_list_body<Real, Shape, Tuning::has_tree, Rank, folded, Values, Positions>{
                all, shape, values, positions});
      });
}

}  // namespace strida::detail::gpu
