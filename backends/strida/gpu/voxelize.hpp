#pragma once

#include <strida/gpu/executor.hpp>
#include <strida/gpu/kernels/groups/voxelize/features.hpp>
#include <strida/gpu/kernels/groups/voxelize/map.hpp>
#include <strida/gpu/segments.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Out, class Epilogue, class Points>
void forward(context<Gpu>& ctx, const voxel_coordinates_op& op,
             const destination<int32_t, Out, Epilogue>& target, Points& points) {
  forward_by_element(ctx, op, target, points);
}

}  // namespace strida::detail::gpu
