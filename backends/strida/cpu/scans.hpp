#pragma once

// Running totals, and the selections that they number.

#include <cstddef>
#include <strida/cpu/kernels/scans/cumsum/interface.hpp>
#include <strida/cpu/kernels/scans/selections/interface.hpp>
#include <strida/cpu/topk.hpp>
#include <strida/ops/scans/repeat.hpp>
#include <strida/ops/scans/unique.hpp>

namespace strida::detail::STRIDA_CPU {

/// Leading axes of 1 let one kernel serve every rank.
template <class Reducer, class R, class Out, class Epilogue, class Terms>
void forward(context& ctx, const scan_op<Reducer>& op, const destination<R, Out, Epilogue>& target,
             Terms& terms) {
  constexpr int added = max_rank - Out::rank;
  const auto map = insert_axes<max_rank>(target.out.shape(), (1U << added) - 1);
  scan_kernels<Reducer>::scan(
      ctx, make_source<R>(ctx, terms, map.shape), op.axis + added,
      make_sink(ctx, make_destination<R>(map(target.out), target.epilogue)));
}

template <class Out, class Epilogue, class Flags>
void forward(context& ctx, const count_flags_op&, const destination<int64_t, Out, Epilogue>& target,
             Flags& flags) {
  target.out(0) = selection_kernels<typename Flags::value_type>::count(ctx, flags);
}

template <class Out, class Epilogue, class Flags>
void forward(context& ctx, const list_flags_op& op,
             const destination<int64_t, Out, Epilogue>& target, Flags& flags) {
  selection_kernels<typename Flags::value_type>::list(ctx, flags, op.shape.data(), target.out);
}

template <class T, class Out, class Epilogue, class Flags, class Rows>
void forward(context& ctx, const flagged_rows_op&, const destination<T, Out, Epilogue>& target,
             Flags& flags, Rows& rows) {
  const dims<2> bytes{target.out.extent(0), bytes_of<T>(target.out.extent(1))};
  selection_kernels<typename Flags::value_type>::move_rows(
      ctx, flags, reinterpret_cast<const std::byte*>(rows.data()),
      dense_view(reinterpret_cast<std::byte*>(target.out.data()), bytes));
}

}  // namespace strida::detail::STRIDA_CPU
