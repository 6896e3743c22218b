#pragma once

// topk, and the sorts, which ask it for whole lines.

#include <strida/gpu/executor.hpp>
#include <strida/gpu/kernels/ranking/topk.hpp>
#include <strida/ops/ranking/searchsorted.hpp>

namespace strida::detail::gpu {

template <class Gpu, class T, class Out, class Epilogue, class Lines>
void forward(context<Gpu>& ctx, const topk_op<T>& op,
             const destination<int32_t, Out, Epilogue>& target, Lines& lines) {
  rank_lines(ctx, op, lines, target.out);
}

}  // namespace strida::detail::gpu
