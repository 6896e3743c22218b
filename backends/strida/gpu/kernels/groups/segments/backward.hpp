#pragma once

// A row lies in one group, so backward is a gather.

#include <strida/gpu/engine/pointwise.hpp>
#include <strida/gpu/primitives/segment_reduce.hpp>

namespace strida::detail::gpu {

/// Writes 1 + its group for each row that counts.
template <class Space>
struct name_owners_body {
  capped_lists<Space> lists;
  int32_t* owners;

  STRIDA_KERNEL void operator()(int64_t slot) const {
    const int32_t group = owner_of(lists, static_cast<int32_t>(slot), static_cast<int32_t>(slot));
    if (group >= 0) owners[lists.member(slot)] = group + 1;
  }
};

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
    const int32_t group = owners[at[0]] - 1;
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
  auto* const owners = ctx.template take_zeros<int32_t>(lists.slots());
  ctx.for_each_index(lists.slots(), name_owners_body<typename Gpu::space>{lists, owners});
  const dims<2> shape = target.out.shape();
  with_run_shape<long_lists::width, 1>(fits_narrow(upstream, target), [&]<class Shape>(Shape) {
    for_each_run<Shape>(ctx, shape, target.out.strides(),
                        segment_gradient_body<Real, Shape, typename Gpu::space, Upstream, Target>{
                            lists, owners, averages, winners, shape[1], upstream, target});
  });
}

}  // namespace strida::detail::gpu
