#pragma once

#include <strida/gpu/kernels/products/deform_conv/backward.hpp>
#include <strida/gpu/kernels/products/deform_conv/forward.hpp>
#include <strida/gpu/matmul.hpp>

namespace strida::detail::gpu {

/// The type in which the input and the weights are multiplied. Double offsets make it double.
template <class Real, class Operand>
using deform_operand_t = std::conditional_t<std::same_as<Real, double>, double, Operand>;

inline void check_fits_gpu(const deform_conv_op& op) {
  const double cells = static_cast<double>(op.input[0] * op.offset_groups) *
                       static_cast<double>((op.input[2] + 1) * (op.input[3] + 1));
  if (op.input[1] > op.max_extent ||
      !sample_list<float>::can_hold(product(op.positions()) * op.offset_groups, cells))
    fail(op.name, "input",
         "on a GPU, at most 2^24 channels, and fewer than 2^31 pixels times offset groups",
         op.input);
}

template <class Gpu, class Real, class Out, class Epilogue, class Input, class Offset, class Mask,
          class Weight>
void forward(context<Gpu>& ctx, const deform_conv_op& op,
             const destination<Real, Out, Epilogue>& target, Input& input, Offset& offset,
             Mask& mask, Weight& weight) {
  using T = deform_operand_t<Real, operand_t<value_t<Input&>, value_t<Weight&>>>;
  check_fits_gpu(op);
  const int64_t piece = std::gcd(op.weight[1], op.channels_in_offset_group());
  const T* const pixels = interleaved<T>(ctx, input, op.input);
  const T* const filters = interleaved<T>(ctx, weight, op.weight);
  const auto moves = stored_as<Real>(ctx, offset, offset.shape());
  const auto factors = flatten(ctx, mask);
  const dims<3> blocks{ceil_div(product(op.positions()), tile_side), op.groups,
                       ceil_div(op.filters_in_group(), tile_side)};
  ctx.launch(
      product(blocks),
      deform_product_kernel<Gpu, T, plain_t<decltype(factors)>, destination<Real, Out, Epilogue>>{
          {op, pixels, piece, moves, factors},
          dense_view<typename Gpu::space>(
              filters, dims<4>{op.weight[0], op.taps(), op.weight[1] / piece, piece}),
          blocks,
          op.filters_in_group(),
          static_cast<int>(op.weight[1] / piece),
          static_cast<int>(op.channels_in_offset_group() / piece),
          static_cast<int>(round_up(piece, 16 / sizeof(T))),
          target});
}

template <class Gpu, class Flat>
void deposit(context<Gpu>&, no_gradient, const Flat&) {}

template <class Gpu, class Upstream, class Targets, class Input, class Offset, class Mask,
          class Weight>
void adjoint(context<Gpu>& ctx, const deform_conv_op& op, const dims<4>& shape,
             const Upstream& d_out, const Targets& targets, Input& input, Offset& offset,
             Mask& mask, Weight& weight) {
  using real = real_t<Input&, Offset&, Mask&, Weight&>;
  using T = deform_operand_t<real, gradient_operand_t<Upstream, value_t<Input&>, value_t<Weight&>>>;
  using space = typename Gpu::space;
  constexpr bool for_input = wanted<decltype(item<0>(targets))>;
  constexpr bool for_slopes =
      wanted<decltype(item<1>(targets))> || wanted<decltype(item<2>(targets))>;
  constexpr bool for_weight = wanted<decltype(item<3>(targets))>;
  check_fits_gpu(op);
  const dims<3> samples{product(op.positions()), op.offset_groups, op.channels_in_offset_group()};
  const T* const pixels = interleaved<T>(ctx, input, op.input);
  const auto moves = stored_as<real>(ctx, offset, offset.shape());
  const auto factors = flatten(ctx, mask);
  // The products' operands have the groups as their batch.
  const auto by_group = [&](auto* rows, int64_t size) {
    return dense_view<space>(rows, dims<3>{samples[0], op.groups, size}).permute({1, 0, 2});
  };
  const auto upstream = by_group(interleaved<T>(ctx, d_out, shape), op.filters_in_group());
  const dims<4> filters_shape{op.groups, op.filters_in_group(), op.taps(), op.weight[1]};
  const auto filters = dense_view<space>(interleaved<T>(ctx, weight, op.weight), filters_shape);

  const auto take_if = [&]<class Element>(bool needed, Element, int64_t count) {
    return needed ? ctx.memory.template take<Element>(count) : nullptr;
  };
  real* const d_columns = take_if(for_input || for_slopes, real{}, product(samples));
  T* const columns = take_if(for_weight, T{}, product(samples));
  real* const slopes = take_if(for_slopes, real{}, product(op.shape_for_each_tap(3)));
  real* const d_weight = take_if(for_weight, real{}, product(op.weight));
  real* const d_input = take_if(for_input, real{}, product(op.input));
  const dims<5> grouped_input{op.input[0], samples[1], samples[2], op.input[2], op.input[3]};
  const deform_cells cells{static_cast<int32_t>(samples[1]), static_cast<int32_t>(op.input[2] + 1),
                           static_cast<int32_t>(op.input[3] + 1)};
  const sample_list<real> list(ctx, for_input ? samples[0] * samples[1] : 0,
                               op.input[0] * samples[1] * cells.rows * cells.cols);

  // Each tap reuses the workspace of the one before.
  const arena before_taps = ctx.memory;
  arena largest = before_taps;
  for (int64_t tap = 0; tap < op.taps(); ++tap) {
    ctx.memory = before_taps;
    if (d_columns != nullptr)
      multiply<real>(ctx, upstream, filters.select(2, tap),
                     make_target(by_group(d_columns, op.weight[1]), false));
    launch_teams(ctx, deform_tap_kernel<Gpu, T, plain_t<decltype(factors)>>{
                          {samples, row_major(samples), team_bits_for<16 / sizeof(T)>(samples[2]),
                           samples[2]},
                          {op, pixels, samples[2], moves, factors},
                          tap,
                          d_columns,
                          columns,
                          slopes,
                          cells,
                          list});
    if (for_weight) {
      multiply<real>(ctx, upstream.permute({0, 2, 1}),
                     by_group(static_cast<const T*>(columns), op.weight[1]),
                     make_target(dense_view<space>(d_weight, filters_shape).select(2, tap), false));
    }
    if constexpr (for_input) {
      const auto rows = dense_view<space, const real>(d_columns, samples);
      gather_samples<2, 2>(ctx, list, shape[2] * shape[3], 4,
                           rows_of<real>(ctx, rows, samples, 2, samples[2]), cells,
                           make_target(dense_view<space>(d_input, grouped_input), tap > 0));
    }
    if (ctx.memory.used() > largest.used()) largest = ctx.memory;
  }
  ctx.memory = largest;
  deposit(ctx, item<0>(targets), dense_view<space, const real>(d_input, op.input));
  deposit(ctx, item<1>(targets), dense_view<space, const real>(slopes, offset.shape()));
  deposit(ctx, item<2>(targets),
          dense_view<space, const real>(slopes + (for_slopes ? product(offset.shape()) : 0),
                                        mask.shape()));
  deposit(ctx, item<3>(targets),
          view<const real, 4, space>({}, d_weight, op.weight, strides_with_inner(op.weight, 1)));
}

}  // namespace strida::detail::gpu
