#pragma once

// The executor's header includes this one, since take needs no header of its own.

#include <strida/cpu/primitives/generic.hpp>
#include <strida/cpu/primitives/rows.hpp>
#include <strida/ops/groups/take.hpp>
#include <tuple>

namespace strida::detail::STRIDA_CPU {

/// Rows of a matrix that lie in memory are copied whole.
template <class R, class Out, class Epilogue, class Indices>
void forward(context& ctx, const take_op<R>&, const destination<R, Out, Epilogue>& target,
             const view<const R, 2>& rows, Indices& list) {
  const auto indices = read_elements<R>(flatten(ctx, list));
  const auto copy = [&](const box<2>& part, R* tile) {
    const auto [own, places, at, size] = std::tuple(rows, indices, part.origin, part.shape);
    for (int64_t i = at[0]; i < at[0] + size[0]; ++i, tile += size[1]) {
      if (const int64_t row = places(i); row >= 0 && row < own.extent(0)) {
        copy_row(tile, &own(row, at[1]), own.stride(1), size[1]);
      } else {
        std::fill_n(tile, size[1], R{});
      }
    }
  };
  produce_tiles(ctx, make_sink(ctx, target), 8, copy, false);
}

/// The rows of an expression are computed first, unless most of them would go unused.
template <class R, class Out, class Epilogue, class Rows, class Indices>
  requires(Out::rank == 2 && std::same_as<typename Rows::value_type, R> &&
           !is_view<std::remove_const_t<Rows>>)
void forward(context& ctx, const take_op<R>& op, const destination<R, Out, Epilogue>& target,
             Rows& rows, Indices& list) {
  if (list.shape()[0] < rows.shape()[0]) return forward_by_element(ctx, op, target, rows, list);
  forward(ctx, op, target, view<const R, 2>(materialize(ctx, rows)), list);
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
