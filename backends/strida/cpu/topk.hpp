#pragma once

// topk, and the sorts, which ask it for whole lines.

#include <strida/cpu/executor.hpp>
#include <strida/cpu/kernels/ranking/topk/interface.hpp>
#include <strida/ops/ranking/searchsorted.hpp>

namespace strida::detail::STRIDA_CPU {

template <class T, class Out, class Epilogue, class Lines>
void forward(context& ctx, const topk_op<T>& op, const destination<int32_t, Out, Epilogue>& target,
             Lines& lines) {
  topk_kernels<T>::rank(ctx, op, lines, target.out);
}

}  // namespace strida::detail::STRIDA_CPU
