#pragma once

// Each input gathers from its outputs, a run of channels to a thread.

#include <strida/gpu/engine/access.hpp>
#include <strida/ops/groups/index_lists.hpp>

namespace strida::detail::gpu {

/// `Found` holds each output's maxima, or as integers, the rows that won them.
template <class Real, class Shape, class Space, class Values, class Found, class Upstream,
          class Target>
struct route_gradient_body {
  static constexpr bool by_row = !floating<typename Found::value_type>;
  index_lists<Space> outputs_of;
  int64_t outputs;
  reader<Real, Shape, 2, Values> values;
  reader<compute_t<typename Found::value_type>, Shape, 2, Found> found;
  reader<Real, Shape, 2, Upstream> upstream;
  writer<Shape, Target> d_values;

  STRIDA_KERNEL void operator()(const registers<typename Shape::index, 2>& at, int length) const {
    [[maybe_unused]] const auto own = values(at, length);
    registers<Real, Shape::width> sum{};
    for (int32_t slot = outputs_of.first_slot(at[0]), end = outputs_of.end_slot(at[0]); slot < end;
         ++slot) {
      const int32_t output = outputs_of.member(slot);
      if (output >= outputs) break;
      const auto best = found({output, at[1]}, length);
      const auto g = upstream({output, at[1]}, length);
      STRIDA_UNROLL
      for (int i = 0; i < Shape::width; ++i) {
        if constexpr (by_row) {
          sum[i] += best[i] == at[0] ? g[i] : 0;
        } else {
          sum[i] += own[i] == best[i] || own[i] != own[i] ? g[i] : 0;
        }
      }
    }
    d_values(at, length, sum);
  }
};

template <class Real, class Gpu, class Space, class Values, class Found, class Upstream,
          class Target>
void route_gradient(context<Gpu>& ctx, const index_lists<Space>& outputs_of, const Values& values,
                    const Found& found, const Upstream& upstream, const Target& target) {
  with_run_shape<packet_width<typename Values::value_type>, 1>(
      fits_narrow(values, found, upstream, target), [&]<class Shape>(Shape) {
        for_each_run<Shape>(
            ctx, target.out.shape(), target.out.strides(),
            route_gradient_body<Real, Shape, Space, Values, Found, Upstream, Target>{
                outputs_of, found.extent(0), values, found, upstream, target});
      });
}

}  // namespace strida::detail::gpu
