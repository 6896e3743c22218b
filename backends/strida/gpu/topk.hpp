#pragma once

// topk, and the sorts, which ask it for whole lines.

#include <strida/gpu/executor.hpp>
#include <strida/gpu/kernels/ranking/topk/few_best.hpp>
#include <strida/gpu/kernels/ranking/topk/select.hpp>
#include <strida/gpu/kernels/ranking/topk/sort_lines.hpp>
#include <strida/ops/ranking/searchsorted.hpp>

namespace strida::detail::gpu {

/// Both arrays are row-major.
template <class Gpu, class T, class Out, class Epilogue, class Lines>
void forward(context<Gpu>& ctx, const topk_op<T>& op,
             const destination<int32_t, Out, Epilogue>& target, Lines& lines) {
  using few_best = few_best_kernel<Gpu, T>;
  const int64_t k = target.out.extent(1);
  const auto from =
      selected(ctx, candidates<T>{op, lines.data(), lines.extent(0), lines.extent(1)}, k);
  if (from.length > few_best::longest || k > few_best::most_wanted)
    return sort_lines(ctx, from, k, target.out.data());
  const few_best kernel{from, k, target.out.data()};
  ctx.launch(kernel.blocks(), kernel);
}

template <class Values, class Indices, class Lines, class Places>
struct store_best_body {
  Values values;
  Indices indices;
  Lines lines;
  Places places;

  STRIDA_KERNEL void operator()(const registers<int64_t, Values::rank>& slot, int) const {
    const auto at = position_of(slot);
    auto from = at;
    from[Values::rank - 1] = indices[at] = places[at];
    if (places[at] >= 0) values[at] = convert<typename Values::value_type>(lines[from]);
  }
};

/// One launch serves both results, so lines that the indices would overwrite are copied first.
template <class Gpu, class Values, class Indices, class Lines, class Places>
void store_best(context<Gpu>& ctx, const Values& values, const Indices& indices, const Lines& lines,
                const Places& places) {
  Lines kept = lines;
  if (intersect(indices, lines))
    kept = dense_view<typename Gpu::space, const typename Lines::value_type>(
        dense_copy<typename Lines::value_type>(ctx, lines), lines.shape());
  for_each_run<one_element>(
      ctx, values.shape(), values.strides(),
      store_best_body<Values, Indices, Lines, Places>{values, indices, kept, places});
}

}  // namespace strida::detail::gpu
