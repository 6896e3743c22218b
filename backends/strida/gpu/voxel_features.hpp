#pragma once

// A thread takes a run of channels: of a voxel going forward, and of a point going back. A point
// lies in one voxel, so backward needs no atomics.

#include <cstdint>
#include <strida/gpu/executor.hpp>
#include <strida/gpu/primitives/sum_tree.hpp>
#include <strida/ops/groups/voxel_features.hpp>

namespace strida::detail::gpu {

inline constexpr int voxel_channels = 4;  // in a thread's run

/// The points, grouped by voxel. A slot is a place in that list.
struct voxel_lists {
  const int32_t* begin;
  const int32_t* points;
  int32_t voxels;
  int32_t most;  // points of a voxel that count

  template <class List>
  voxel_lists(const List& starts, const List& slots, int64_t limit)
      : begin(starts.data()),
        points(slots.data()),
        voxels(static_cast<int32_t>(starts.size() - 1)),
        most(static_cast<int32_t>(std::min(limit, slots.size()))) {}

  STRIDA_KERNEL int32_t count(int64_t voxel) const {
    return formula::lesser(begin[voxel + 1] - begin[voxel], most);
  }

  /// The voxel that counts the slots from `first` to `last`, or -1.
  STRIDA_KERNEL int32_t owner(int32_t first, int32_t last) const {
    const int32_t voxel = first_where(voxels, [&](int32_t v) { return begin[v + 1] > first; });
    return voxel < voxels && last - begin[voxel] < count(voxel) ? voxel : -1;
  }
};

template <class Shape, class Reader>
struct voxel_sums {
  using index = typename Shape::index;
  using run = registers<double, Shape::width>;
  voxel_lists lists;
  Reader features;
  sum_tree<double> crowds;

  STRIDA_KERNEL void add_point(run& sum, int32_t slot, index channel, int length) const {
    add_scaled(sum, 1.0, converted<double>(features({lists.points[slot], channel}, length)));
  }
};

template <class Sums>
struct sum_voxel_crowd_body {
  using tree = sum_tree<double>;
  Sums sums;

  STRIDA_KERNEL void operator()(const registers<typename Sums::index, 2>& at, int length) const {
    const auto leaf = static_cast<int32_t>(at[0]);
    const int32_t first = leaf * tree::fan;
    const int32_t voxel = sums.lists.owner(first, first + tree::fan - 1);
    if (at[1] == 0) sums.crowds.owner(leaf) = voxel < 0 ? tree::mixed : voxel;
    if (voxel < 0) return;
    typename Sums::run sum{};
    for (int i = 0; i < tree::fan; ++i) sums.add_point(sum, first + i, at[1], length);
    STRIDA_UNROLL
    for (int i = 0; i < sum.size; ++i) sums.crowds.row(leaf)[at[1] + i] = sum[i];
  }
};

template <class Real, class Shape, class Sums, class Target>
struct voxel_mean_body {
  Sums sums;
  writer<Shape, Target> out;

  STRIDA_KERNEL void operator()(const registers<typename Shape::index, 2>& at, int length) const {
    const int32_t count = sums.lists.count(at[0]);
    typename Sums::run sum{};
    for (int32_t slot = sums.lists.begin[at[0]], end = slot + count; slot < end;) {
      if (sums.crowds.starts_node(slot, end)) {
        const double* const node = sums.crowds.take_node(slot, end) + at[1];
        STRIDA_UNROLL
        for (int i = 0; i < Shape::width; ++i) sum[i] += node[i];
      } else {
        sums.add_point(sum, slot++, at[1], length);
      }
    }
    STRIDA_UNROLL
    for (int i = 0; i < Shape::width; ++i) sum[i] = count > 1 ? sum[i] / count : sum[i];
    out(at, length, converted<Real>(sum));
  }
};

template <class Gpu, class Real, class Out, class Epilogue, class Features, class List>
void forward(context<Gpu>& ctx, const voxel_mean_op<Real>& op,
             const destination<Real, Out, Epilogue>& target, Features& node, List& begin,
             List& points) {
  const auto features = flatten(ctx, node);
  const voxel_lists lists(begin, points, op.most);
  const dims<2> shape = target.out.shape();
  const sum_tree<double> crowds(ctx, points.size(), lists.most, round_up(shape[1], voxel_channels));
  const bool fits = fits_narrow(features.shape(), features, target);
  with_run_shape<voxel_channels, 1>(fits, [&]<class Shape>(Shape) {
    using sums = voxel_sums<Shape, reader<Real, Shape, 2, plain_t<decltype(features)>>>;
    const sums of_voxels{lists, features, crowds};
    const dims<2> leaves{crowds.leaves(), shape[1]};
    for_each_run<Shape>(ctx, leaves, row_major(leaves), sum_voxel_crowd_body<sums>{of_voxels});
    crowds.sum_upper_levels(ctx);
    for_each_run<Shape>(
        ctx, shape, row_major(shape),
        voxel_mean_body<Real, Shape, sums, destination<Real, Out, Epilogue>>{of_voxels, target});
  });
}

template <class Real, class Shape, class Features, class Target>
struct voxel_points_body {
  using index = typename Shape::index;
  voxel_lists lists;
  reader<Real, run_shape<index, Shape::width, 1>, 2, Features> features;
  writer<Shape, Target> out;

  STRIDA_KERNEL void operator()(const registers<index, 3>& at, int length) const {
    out(at, length,
        at[1] < lists.count(at[0])
            ? features({lists.points[lists.begin[at[0]] + at[1]], at[2]}, length)
            : registers<Real, Shape::width>{});
  }
};

template <class Gpu, class Real, class Out, class Epilogue, class Features, class List>
void forward(context<Gpu>& ctx, const voxel_points_op<Real>&,
             const destination<Real, Out, Epilogue>& target, Features& node, List& begin,
             List& points) {
  const auto features = flatten(ctx, node);
  const dims<3> shape = target.out.shape();
  with_run_shape<voxel_channels, 2>(fits_narrow(features, target), [&]<class Shape>(Shape) {
    for_each_run<Shape>(ctx, shape, target.out.strides(),
                        voxel_points_body<Real, Shape, plain_t<decltype(features)>,
                                          destination<Real, Out, Epilogue>>{
                            {begin, points, shape[1]}, features, target});
  });
}

/// The upstream gradient has `Rank` 2 for a mean, and 3 for the points themselves.
template <class Real, class Shape, int Rank, class Upstream, class Target>
struct point_gradient_body {
  using index = typename Shape::index;
  voxel_lists lists;
  reader<Real, run_shape<index, Shape::width, Rank - 1>, Rank, Upstream> upstream;
  writer<Shape, Target> d_features;

  /// `at` is (slot, channel).
  STRIDA_KERNEL void operator()(const registers<index, 2>& at, int length) const {
    const auto slot = static_cast<int32_t>(at[0]);
    const int32_t voxel = lists.owner(slot, slot);
    if (voxel < 0) return;
    registers<index, Rank> from{voxel, slot - lists.begin[voxel]};
    from[Rank - 1] = at[1];
    auto run = upstream(from, length);
    STRIDA_UNROLL
    for (int i = 0; i < Shape::width; ++i)
      run[i] /= static_cast<Real>(Rank == 2 ? lists.count(voxel) : 1);
    d_features({lists.points[slot], at[1]}, length, run);
  }
};

template <class Real, class Gpu, int Rank, class Upstream, class Target>
void point_gradient(context<Gpu>& ctx, const voxel_lists& lists, const dims<Rank>& shape,
                    const Upstream& upstream, const Target& target) {
  start_at_zero(ctx, target);
  with_run_shape<voxel_channels, 1>(fits_narrow(shape, upstream, target), [&]<class Shape>(Shape) {
    for_each_run<Shape>(
        ctx, target.out.shape(), row_major(target.out.shape()),
        point_gradient_body<Real, Shape, Rank, Upstream, Target>{lists, upstream, target});
  });
}

template <class Gpu, class Real, class Upstream, class Targets, class Features, class List>
void adjoint(context<Gpu>& ctx, const voxel_mean_op<Real>& op, const dims<2>& shape,
             const Upstream& d_out, const Targets& targets, Features&, List& begin, List& points) {
  point_gradient<Real>(ctx, {begin, points, op.most}, shape, d_out, item<0>(targets));
}

template <class Gpu, class Real, class Upstream, class Targets, class Features, class List>
void adjoint(context<Gpu>& ctx, const voxel_points_op<Real>&, const dims<3>& shape,
             const Upstream& d_out, const Targets& targets, Features&, List& begin, List& points) {
  point_gradient<Real>(ctx, {begin, points, shape[1]}, shape, d_out, item<0>(targets));
}

}  // namespace strida::detail::gpu
