#pragma once

// The executor's header includes this one, since take needs no header of its own.

#include <strida/cpu/primitives/generic.hpp>
#include <strida/cpu/primitives/rows.hpp>
#include <strida/ops/groups/take.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R, int Rank, class Upstream, class Targets, class Rows, class Indices>
void adjoint(context& ctx, const take_op<R>&, const dims<Rank>& shape, const Upstream& d_out,
             const Targets& targets, Rows&, Indices& list) {
  const auto indices = read_elements<R>(flatten(ctx, list));
  const R* const upstream = dense_rows(ctx, make_source<R>(ctx, d_out, shape));
  const int64_t width = product(shape) / shape[0];
  sum_rows(ctx, make_sink<R>(ctx, item<0>(targets)), product(shape),
           [&](int64_t first, int64_t end, R* sums) {
             for (int64_t i = 0; i < shape[0]; ++i) {
               const int64_t row = indices(i);
               if (row >= first && row < end)
                 add_row(sums + (row - first) * width, upstream + i * width, width);
             }
           });
}

}  // namespace strida::detail::STRIDA_CPU
