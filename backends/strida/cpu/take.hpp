#pragma once

// The executor's header includes this one, since take needs no header of its own.

#include <strida/cpu/primitives/generic.hpp>
#include <strida/cpu/primitives/rows.hpp>
#include <strida/ops/groups/take.hpp>

namespace strida::detail::STRIDA_CPU {

/// Rows of a matrix that lie in memory are copied whole.
template <class R, class Out, class Epilogue, class Indices>
void forward(context& ctx, const take_op<R>&, const destination<R, Out, Epilogue>& target,
             const view<const R, 2>& rows, Indices& list) {
  const auto indices = read_elements<R>(flatten(ctx, list));
  produce_tiles(ctx, make_sink(ctx, target), 8, [&, rows](const box<2>& part, R* tile) {
    const int64_t width = part.shape[1];
    for (int64_t i = 0; i < part.shape[0]; ++i, tile += width) {
      const int64_t row = indices(part.origin[0] + i);
      if (row < 0 || row >= rows.extent(0)) {
        std::fill_n(tile, width, R{});
      } else if (const R* const from = &rows(row, part.origin[1]);
                 rows.stride(1) == 1 && width > 4) {
        std::copy_n(from, width, tile);
      } else {
        for (int64_t c = 0; c < width; ++c) tile[c] = from[c * rows.stride(1)];
      }
    }
  });
}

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
