#pragma once

// voxel_points. A thread takes a run of channels: of a voxel's point going forward, and of a listed
// point going back.

#include <cstdint>
#include <strida/gpu/engine/pointwise.hpp>
#include <strida/gpu/primitives/segment_reduce.hpp>
#include <strida/ops/groups/voxel_features.hpp>

namespace strida::detail::gpu {

template <class Real, class Shape, class Space, class Features, class Target>
struct voxel_points_body {
  using index = typename Shape::index;
  capped_lists<Space> lists;
  reader<Real, run_shape<index, Shape::width, 1>, 2, Features> features;
  writer<Shape, Target> out;

  STRIDA_KERNEL void operator()(const registers<index, 3>& at, int length) const {
    out(at, length,
        at[1] < lists.size(at[0])
            ? features({lists.member(lists.first_slot(at[0]) + at[1]), at[2]}, length)
            : registers<Real, Shape::width>{});
  }
};

template <class Gpu, class Real, class Out, class Epilogue, class Features, class List>
void forward(context<Gpu>& ctx, const voxel_points_op<Real>&,
             const destination<Real, Out, Epilogue>& target, Features& node, List& begin,
             List& points) {
  const auto features = flatten(ctx, node);
  const dims<3> shape = target.out.shape();
  with_run_shape<long_lists::width, 2>(fits_narrow(features, target), [&]<class Shape>(Shape) {
    for_each_run<Shape>(
        ctx, shape, target.out.strides(),
        voxel_points_body<Real, Shape, typename Gpu::space, plain_t<decltype(features)>,
                          destination<Real, Out, Epilogue>>{
            {{begin, points}, shape[1]}, features, target});
  });
}

template <class Real, class Shape, class Space, class Upstream, class Target>
struct point_gradient_body {
  using index = typename Shape::index;
  capped_lists<Space> lists;
  reader<Real, run_shape<index, Shape::width, 2>, 3, Upstream> upstream;
  writer<Shape, Target> d_features;

  /// `at` is (slot, channel).
  STRIDA_KERNEL void operator()(const registers<index, 2>& at, int length) const {
    const auto slot = static_cast<int32_t>(at[0]);
    const int32_t voxel = owner_of(lists, slot, slot);
    if (voxel >= 0)
      d_features({lists.member(slot), at[1]}, length,
                 upstream({voxel, slot - lists.first_slot(voxel), at[1]}, length));
  }
};

template <class Gpu, class Real, class Upstream, class Targets, class Features, class List>
void adjoint(context<Gpu>& ctx, const voxel_points_op<Real>&, const dims<3>& shape,
             const Upstream& d_out, const Targets& targets, Features&, List& begin, List& points) {
  const auto& target = item<0>(targets);
  using Target = plain_t<decltype(target)>;
  start_at_zero(ctx, target);
  with_run_shape<long_lists::width, 1>(fits_narrow(shape, d_out, target), [&]<class Shape>(Shape) {
    for_each_run<Shape>(ctx, target.out.shape(), row_major(target.out.shape()),
                        point_gradient_body<Real, Shape, typename Gpu::space, Upstream, Target>{
                            {{begin, points}, shape[1]}, d_out, target});
  });
}

}  // namespace strida::detail::gpu
