#pragma once

// A thread takes a run of one row's channels, and walks that row's pairs.

#include <strida/gpu/engine/pointwise.hpp>
#include <strida/gpu/primitives/matrix_tile.hpp>
#include <strida/ops/sparse/sparse_conv.hpp>

namespace strida::detail::gpu {

using channel_run = run_shape<int64_t, 4, 1>;

/// sums += a * b, lane by lane.
template <class Real>
STRIDA_KERNEL void add_lane_products(registers<Real, 4>& sums, const registers<Real, 4>& a,
                                     const registers<Real, 4>& b) {
  STRIDA_UNROLL
  for (int i = 0; i < 4; ++i) sums[i] += a[i] * b[i];
}

template <class T, class Space, class Target>
struct depthwise_body {
  index_lists<Space> lists;
  int64_t sources;  // the rows that members name
  device_array<channel_run, 2> values;
  device_array<channel_run, 2> weight;  // (tap, channel)
  writer<channel_run, Target> out;

  STRIDA_KERNEL void operator()(const registers<int64_t, 2>& at, int length) const {
    registers<compute_t<T>, 4> sums{};
    for (int32_t slot = lists.first_slot(at[0]), end = lists.end_slot(at[0]);
         slot < end && lists.member(slot) < sources; ++slot) {
      add_lane_products(sums, values.template load<T>({lists.member(slot), at[1]}, length),
                        weight.template load<T>({lists.tap(slot), at[1]}, length));
    }
    out(at, length, sums);
  }
};

template <class T, class Gpu, class Space, class Target>
void convolve_depthwise(context<Gpu>& ctx, const index_lists<Space>& lists,
                        const view<const T, 2, Space>& values,
                        const view<const T, 6, Space>& weight, const Target& target) {
  const dims<6> shape = weight.shape();
  const auto by_tap = temporary<T>(ctx, dims<2>{product(shape) / shape[0], shape[0]});
  evaluate(ctx, view<T, 6, Space>({}, by_tap.data(), shape, strides_with_inner(shape, 0)), weight);
  using array = device_array<channel_run, 2>;
  for_each_run<channel_run>(
      ctx, target.out.shape(), row_major(target.out.shape()),
      depthwise_body<T, Space, Target>{lists, values.extent(0), array(operand_of(values)),
                                       array(operand_of(by_tap)), target});
}

}  // namespace strida::detail::gpu
