#pragma once

#include <strida/cpu/engine/pointwise.hpp>
#include <strida/cpu/kernels/sparse/max_pool/interface.hpp>
#include <strida/cpu/primitives/channel_runs.hpp>
#include <strida/cpu/primitives/segment_reduce.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/sparse/max_pool/backward.inl"
#define STRIDA_CPU_WITH_AVX512
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

template <class T, class G>
void sparse_max_pool_kernels<T, G>::backward(context& ctx,
                                             const sparse_max_pool3d_op<host_space>& op,
                                             const view<const T, 2>& values,
                                             const view<const G, 2>& upstream,
                                             const sink<R, 2>& d_values) {
  const workspace::scope scope(ctx.memory);
  const auto route = [&]<class Found>(const view<Found, 2>& found) {
    const auto kernel =
        kernel_for(ctx, baseline::route_gradient<T, Found, G, R>,
                   avx2::route_gradient<T, Found, G, R>, avx512::route_gradient<T, Found, G, R>);
    produce_tiles(ctx, d_values, 4, [&](const box<2>& part, R* tile) {
      kernel(op.outputs_of, values, found, upstream, part, tile);
    });
  };
  if (op.options.ties == ties::first) {
    const auto winners = temporary<int32_t>(ctx, upstream.shape());
    segment_reduce(ctx, {op.inputs_of}, values, op.fold<R, ties::first>(), {},
                   results_to(make_sink(ctx, plain_destination(winners))));
    route(winners);
  } else {
    const auto maxima = temporary<R>(ctx, upstream.shape());
    segment_reduce(ctx, {op.inputs_of}, values, op.fold<R, ties::all>(),
                   results_to(make_sink(ctx, plain_destination(maxima))));
    route(maxima);
  }
}

}  // namespace strida::detail::STRIDA_CPU
