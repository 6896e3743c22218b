#pragma once

// Running totals, and the selections that they number.

#include <strida/gpu/kernels/scans/cumsum.hpp>
#include <strida/gpu/kernels/scans/selections.hpp>
#include <strida/gpu/topk.hpp>
#include <strida/ops/scans/repeat.hpp>
#include <strida/ops/scans/unique.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Reducer, class Real, class Out, class Epilogue, class Terms>
void forward(context<Gpu>& ctx, const scan_op<Reducer>& op,
             const destination<Real, Out, Epilogue>& target, Terms& terms) {
  scan_into<Reducer>(ctx, target, as_declared<Real, value_t<Terms&>>(flatten(ctx, terms)), op.axis);
}

template <class Gpu, class Out, class Epilogue, class Flags>
void forward(context<Gpu>& ctx, const count_flags_op&,
             const destination<int64_t, Out, Epilogue>& target, Flags& flags) {
  reduce_into(ctx, sum_reducer<int64_t>{}, target, flags, flags.shape());
}

template <class Gpu, class Out, class Epilogue, class Flags>
void forward(context<Gpu>& ctx, const list_flags_op& op,
             const destination<int64_t, Out, Epilogue>& target, Flags& flags) {
  const flag_position row{op.shape, static_cast<int>(target.out.extent(1))};
  place_selected(ctx, flags, target.out, row, int64_t{-1});
}

template <class Gpu, class T, class Out, class Epilogue, class Flags, class Rows>
void forward(context<Gpu>& ctx, const flagged_rows_op&, const destination<T, Out, Epilogue>& target,
             Flags& flags, Rows& rows) {
  place_selected(ctx, flags, target.out, flag_row<T>{rows.data(), rows.extent(1)}, T{});
}

}  // namespace strida::detail::gpu
