#pragma once

// The columns are sampled once, whatever the number of filters, and are then the image of a
// convolution with one tap.

#include <strida/gpu/kernels/products/conv2d.hpp>
#include <strida/gpu/kernels/products/deform_conv/columns.hpp>

namespace strida::detail::gpu {

/// `pixels` and `filters` have their channels last.
template <class Gpu, class T, class Offset, class Mask, class Target>
void convolve_samples(context<Gpu>& ctx, const deform_conv_op& op, const T* pixels,
                      const Offset& moves, const Mask& factors, const T* filters,
                      const Target& target) {
  for_each_band(ctx, op, sizeof(T), [&](const position_band& band) {
    const dims<4> shape{band.shape[0], op.taps() * op.input[1], band.shape[1], band.shape[2]};
    T* const columns = ctx.memory.template take<T>(product(shape));
    launch_teams(ctx,
                 deform_columns_kernel<Gpu, T, Mask>(op, band, pixels, moves, factors, columns));
    const view<const T, 4, typename Gpu::space> image(
        {}, regrouped(ctx, columns, {product(band.shape), op.taps(), op.groups, op.weight[1]}),
        shape, strides_with_inner(shape, 1));
    const auto own = box_at(dims<4>{band.first[0], 0, band.first[1], 0},
                            dims<4>{shape[0], op.weight[0], shape[2], shape[3]});
    convolve_by_tap(ctx, {{1, 1}, {}, {1, 1}}, image, filters,
                    {op.groups, op.filters_in_group(), op.taps() * op.weight[1], 1, 1},
                    remap_target(target, own));
  });
}

}  // namespace strida::detail::gpu
