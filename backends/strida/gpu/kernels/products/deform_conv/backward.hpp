#pragma once

// For each band, a product gives the columns' gradient. A team for each sample finds its offset's
// and mask's gradients and blends its columns, and another product gives the weights' gradient. The
// input's is gathered from the sorted samples.

#include <strida/gpu/kernels/products/deform_conv/columns.hpp>
#include <strida/gpu/kernels/products/matmul.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Flat>
void deposit(context<Gpu>&, no_gradient, const Flat&) {}

/// `pixels`, `weight` and `d_out` have their channels last.
template <class Gpu, class T, class Offset, class Mask, class Targets>
void convolve_samples_backward(context<Gpu>& ctx, const deform_conv_op& op, const T* pixels,
                               const Offset& moves, const Mask& factors, const T* weight,
                               const T* d_out, const Targets& targets) {
  using real = compute_t<T>;
  using space = typename Gpu::space;
  constexpr bool for_input = wanted<decltype(item<0>(targets))>;
  constexpr bool for_offset_or_mask =
      wanted<decltype(item<1>(targets))> || wanted<decltype(item<2>(targets))>;
  constexpr bool for_weight = wanted<decltype(item<3>(targets))>;
  const auto take_if = [&]<class Element>(bool needed, Element, int64_t count) {
    return needed ? ctx.memory.template take<Element>(count) : nullptr;
  };
  real* const d_offset = take_if(for_offset_or_mask, real{}, product(op.shape_for_each_tap(3)));
  real* const d_weight = take_if(for_weight, real{}, product(op.weight));
  real* const d_input = take_if(for_input, real{}, product(op.input));
  const int64_t depth = op.taps() * op.weight[1];
  const dims<3> filters{op.groups, op.filters_in_group(), depth};

  for_each_band(ctx, op, sizeof(real) + sizeof(T), [&](const position_band& band) {
    const int64_t count = product(band.shape), first = dot(band.first, row_major(op.positions()));
    // The products' operands have the groups as their batch.
    const auto by_group = [&](auto* rows, int64_t size) {
      return dense_view<space>(rows, dims<3>{count, op.groups, size}).permute({1, 0, 2});
    };
    const auto upstream = by_group(d_out + first * op.weight[0], filters[1]);
    const dims<2> samples{count * op.taps() * op.offset_groups, op.channels_in_offset_group()};
    const real* d_columns = nullptr;
    if constexpr (for_input || for_offset_or_mask) {
      real* const products = ctx.memory.template take<real>(product(samples));
      multiply<real>(ctx, upstream, dense_view<space>(weight, filters),
                     make_target(by_group(products, depth), false));
      d_columns = regrouped(ctx, products, {count, op.groups, op.taps(), op.weight[1]});
    }

    const dims<4> images{band.shape[0] * op.offset_groups, samples[1], op.input[2], op.input[3]};
    const image_cells<2> cells(images);
    const sample_list<real> list(ctx, for_input ? samples[0] : 0, images[0] * cells.steps[2]);
    T* const columns = take_if(for_weight, T{}, product(samples));
    launch_teams(
        ctx, deform_columns_kernel<Gpu, T, Mask, deform_gradients<real>>(
                 op, band, pixels, moves, factors, columns, {d_columns, d_offset, cells, list}));
    if constexpr (for_weight) {
      multiply<real>(
          ctx, upstream.permute({0, 2, 1}),
          by_group(regrouped(ctx, columns, {count, op.taps(), op.groups, op.weight[1]}), depth),
          make_target(dense_view<space>(d_weight, filters), first > 0));
    }
    if constexpr (for_input) {
      real* const own = d_input + band.first[0] * (product(op.input) / op.input[0]);
      gather_samples<2, 1>(
          ctx, list, samples[0] / images[0], 4,
          rows_of<real>(ctx, dense_view<space>(d_columns, samples), samples, 1, samples[1]), cells,
          make_target(dense_view<space>(own, images), band.first[1] > 0));
    }
  });
  deposit(ctx, item<0>(targets), dense_view<space, const real>(d_input, op.input));
  deposit(ctx, item<1>(targets), dense_view<space, const real>(d_offset, moves.shape()));
  deposit(
      ctx, item<2>(targets),
      dense_view<space, const real>(d_offset + (for_offset_or_mask ? product(moves.shape()) : 0),
                                    op.shape_for_each_tap(1)));
  deposit(ctx, item<3>(targets),
          view<const real, 4, space>({}, d_weight, op.weight, strides_with_inner(op.weight, 1)));
}

}  // namespace strida::detail::gpu
