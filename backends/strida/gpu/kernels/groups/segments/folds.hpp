#pragma once

// A thread takes a run of channels of one group, and a tree holds the totals of a crowd's rows. The
// folds have the form that ops/groups/integer_folds.hpp describes.

#include <strida/gpu/kernels/groups/segments/grouping.hpp>
#include <strida/gpu/primitives/scattered_sums.hpp>
#include <strida/gpu/primitives/sum_tree.hpp>

namespace strida::detail::gpu {

inline constexpr int group_channels = 4;  // in a thread's run

template <class Real>
struct sum_fold {
  using total = double;
  using result = Real;
  bool averages = false;
  const Real* weights = nullptr;  // by slot

  STRIDA_KERNEL double term(Real value, int32_t slot, const row_lists&) const {
    return weights != nullptr ? value * weights[slot] : value;
  }
  STRIDA_KERNEL Real finish(double sum, int32_t size, const row_lists&) const {
    return static_cast<Real>(averages && size > 1 ? sum / size : sum);
  }
};

template <class Real, class Result>
struct extreme_fold {
  struct total {
    Real value = -infinity<Real>;
    int32_t row = -1;

    STRIDA_KERNEL void operator+=(const total& later) {
      row = later.value > value ? later.row : row;
      value = later.value > value ? later.value : value;
    }
  };
  using result = Result;
  Real sign;

  STRIDA_KERNEL total term(Real value, int32_t slot, const row_lists& lists) const {
    return {sign * value, lists.members[slot]};
  }
  STRIDA_KERNEL Result finish(total best, int32_t, const row_lists& lists) const {
    if constexpr (floating<Result>) {
      return best.row >= 0 ? sign * best.value : 0;
    } else {
      return best.row >= 0 ? best.row : static_cast<int32_t>(lists.slots);
    }
  }
};

/// The row-major number of a position of (N, C, ...), without its channel.
template <class Index, int Rank>
STRIDA_KERNEL Index group_at(const registers<Index, Rank>& at, const dims<Rank>& shape) {
  Index group = at[0];
  STRIDA_UNROLL
  for (int axis = 2; axis < Rank; ++axis)
    group = group * static_cast<Index>(shape[axis]) + at[axis];
  return group;
}

template <class Shape, class Fold, class Reader>
struct folded_rows {
  using index = typename Shape::index;
  using tree = sum_tree<typename Fold::total>;
  using run = registers<typename Fold::total, Shape::width>;
  row_lists lists;
  Fold fold;
  Reader values;
  tree crowds;

  STRIDA_KERNEL void add_row(run& totals, int32_t slot, index channel, int length) const {
    const auto row = values({lists.members[slot], channel}, length);
    STRIDA_UNROLL
    for (int i = 0; i < Shape::width; ++i) totals[i] += fold.term(row[i], slot, lists);
  }
};

template <class Rows>
struct fold_crowd_body {
  using tree = typename Rows::tree;
  Rows rows;

  STRIDA_KERNEL void operator()(const registers<typename Rows::index, 2>& at, int length) const {
    const auto leaf = static_cast<int32_t>(at[0]);
    const int32_t first = leaf * tree::fan;
    const int32_t group = owner_of(rows.lists, first, first + tree::fan - 1);
    if (at[1] == 0) rows.crowds.owner(leaf) = group < 0 ? tree::mixed : group;
    if (group < 0) return;
    typename Rows::run totals{};
    for (int i = 0; i < tree::fan; ++i) rows.add_row(totals, first + i, at[1], length);
    STRIDA_UNROLL
    for (int i = 0; i < totals.size; ++i) rows.crowds.row(leaf)[at[1] + i] = totals[i];
  }
};

template <class Result, class Shape, int Rank, class Rows, class Target>
struct fold_group_body {
  Rows rows;
  dims<Rank> shape;
  writer<Shape, Target> out;

  STRIDA_KERNEL void operator()(const registers<typename Shape::index, Rank>& at,
                                int length) const {
    const auto group = group_at(at, shape);
    const int32_t size = rows.lists.size(group);
    typename Rows::run totals{};
    for (int32_t slot = rows.lists.begin[group], end = slot + size; slot < end;) {
      if (rows.crowds.starts_node(slot, end)) {
        const auto* const node = rows.crowds.take_node(slot, end) + at[1];
        STRIDA_UNROLL
        for (int i = 0; i < Shape::width; ++i) totals[i] += node[i];
      } else {
        rows.add_row(totals, slot++, at[1], length);
      }
    }
    registers<Result, Shape::width> results;
    STRIDA_UNROLL
    for (int i = 0; i < Shape::width; ++i)
      results[i] = rows.fold.finish(totals[i], size, rows.lists);
    out(at, length, results);
  }
};

/// Neighbouring threads take a group's channels whatever the target's layout, as rows outnumber
/// groups.
template <class Real, class Gpu, class Fold, class Values, class Target>
void fold_lists(context<Gpu>& ctx, const row_lists& lists, const Fold& fold, const Values& values,
                const Target& target) {
  const auto shape = target.out.shape();
  constexpr int rank = decltype(target.out)::rank;
  const sum_tree<typename Fold::total> crowds(ctx, lists.slots, std::min(lists.most, lists.slots),
                                              round_up(shape[1], group_channels));
  with_run_shape<group_channels, 1>(
      fits_narrow(values.shape(), values, target), [&]<class Shape>(Shape) {
        using rows = folded_rows<Shape, Fold, reader<Real, Shape, 2, Values>>;
        const rows folded{lists, fold, values, crowds};
        const dims<2> leaves{crowds.leaves(), shape[1]};
        for_each_run<Shape>(ctx, leaves, row_major(leaves), fold_crowd_body<rows>{folded});
        crowds.sum_upper_levels(ctx);
        for_each_run<Shape>(ctx, shape, strides_with_inner(shape, 1),
                            fold_group_body<typename Fold::result, Shape, rank, rows, Target>{
                                folded, shape, target});
      });
}

}  // namespace strida::detail::gpu
