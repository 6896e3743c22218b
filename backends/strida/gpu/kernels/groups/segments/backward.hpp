#pragma once

// A row lies in one group, so backward is a gather.

#include <strida/gpu/engine/pointwise.hpp>
#include <strida/gpu/primitives/segment_reduce.hpp>
#include <strida/ops/groups/segment_members.hpp>

namespace strida::detail::gpu {

template <class Space>
struct number_members_body {
  number_members_op<Space> op;
  int32_t* out;

  STRIDA_KERNEL void operator()(int64_t index) const {
    const auto slot = static_cast<int32_t>(index);
    if (const int32_t list = owner_of(op.lists, slot, slot); list >= 0) op.write(list, slot, out);
  }
};

template <class Gpu, class Space>
void write_numbers(context<Gpu>& ctx, const number_members_op<Space>& op, int32_t* out) {
  if (op.lists.slots() == 0) return;
  evaluate(ctx, dense_view<Space>(out, op.lists.members.shape()), to_node(-1));
  ctx.for_each_index(op.lists.slots(), number_members_body<Space>{op, out});
}

template <class Real, class Shape, class Space, class Upstream, class Target>
struct segment_gradient_body {
  capped_lists<Space> lists;
  const int32_t* owners;
  bool averages;
  const int32_t* winners;  // (groups, channels), or null
  int64_t channels;
  reader<Real, Shape, 2, Upstream> upstream;
  writer<Shape, Target> d_values;

  STRIDA_KERNEL void operator()(const registers<typename Shape::index, 2>& at, int length) const {
    const int32_t group = owners[at[0]];
    registers<Real, Shape::width> run{};
    if (group >= 0) {
      run = upstream({group, at[1]}, length);
      STRIDA_UNROLL
      for (int i = 0; i < Shape::width; ++i) {
        if (averages) run[i] /= static_cast<Real>(lists.size(group));
        if (winners != nullptr && i < length && winners[group * channels + at[1] + i] != at[0])
          run[i] = 0;
      }
    }
    d_values(at, length, run);
  }
};

/// A gradient (N, C, ...) with a row for each position.
template <class Real, class Gpu, class Upstream, int Rank>
auto rows_by_group(context<Gpu>& ctx, const Upstream& d_out, const dims<Rank>& shape) {
  if constexpr (Rank == 2) {
    return d_out;
  } else {
    const auto rows = temporary<Real>(ctx, dims<2>{product(shape) / shape[1], shape[1]});
    evaluate(
        ctx,
        view<Real, Rank, typename Gpu::space>({}, rows.data(), shape, strides_with_inner(shape, 1)),
        d_out);
    return to_node(rows);
  }
}

template <class Real, class Gpu, class Upstream, class Target>
void segment_backward(context<Gpu>& ctx, const capped_lists<typename Gpu::space>& lists,
                      const Upstream& upstream, bool averages, const int32_t* winners,
                      const Target& target) {
  auto* const owners = ctx.memory.template take<int32_t>(lists.slots());
  write_numbers(ctx,
                number_members_op<typename Gpu::space>{{}, nullptr, lists, numbering::list_of_row},
                owners);
  const dims<2> shape = target.out.shape();
  with_run_shape<long_lists::width, 1>(fits_narrow(upstream, target), [&]<class Shape>(Shape) {
    for_each_run<Shape>(ctx, shape, target.out.strides(),
                        segment_gradient_body<Real, Shape, typename Gpu::space, Upstream, Target>{
                            lists, owners, averages, winners, shape[1], upstream, target});
  });
}

}  // namespace strida::detail::gpu
