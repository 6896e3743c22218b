#pragma once

#include <strida/cpu/executor.hpp>
#include <strida/cpu/kernels/resizing/interpolate/bytes/interface.hpp>
#include <strida/cpu/kernels/resizing/interpolate/interface.hpp>
#include <strida/cpu/kernels/resizing/interpolate/nearest/interface.hpp>
#include <strida/ops/resizing/interpolate.hpp>

namespace strida::detail::STRIDA_CPU {

/// Null for an input that is not in memory, or that the kernels do not convert to R.
template <class R, class Flat, class T = typename Flat::value_type>
row_shrinker<R> shrinker_for([[maybe_unused]] const context& ctx, const Flat&) {
  if constexpr (is_view<Flat> && std::same_as<blend_t<T>, R> &&
                (floating<T> || one_of<T, std::uint8_t, std::uint16_t>)) {
    return shrink_kernels<T>::shrinker(ctx);
  } else {
    return nullptr;
  }
}

template <class T>
auto bits_of(const view<T, 4>& array) {
  using U =
      std::conditional_t<std::is_const_v<T>, const unsigned_of<sizeof(T)>, unsigned_of<sizeof(T)>>;
  return view<U, 4>({}, reinterpret_cast<U*>(array.data()), array.shape(), array.strides());
}

template <class R, class Out, class Epilogue, class Input>
void forward(context& ctx, const resize_op<R>& op, const destination<R, Out, Epilogue>& target,
             Input& input) {
  using T = typename Out::value_type;
  const auto flat = flatten(ctx, input);
  if constexpr (std::same_as<decltype(flat), const view<const T, 4>> && is_fused_result<Epilogue> &&
                (sizeof(T) == 8) == std::same_as<R, double>) {
    if (op.cols.nearest() && nearest_kernels<unsigned_of<sizeof(T)>, R>::copy(
                                 ctx, op, bits_of(flat), bits_of(target.out)))
      return;
    if constexpr (std::same_as<T, std::uint8_t>) {
      if (resize_bytes(ctx, op, flat, target.out)) return;
    }
  }
  interpolate_kernels<R>::resize(ctx, op, false, make_source<R>(ctx, flat, input.shape()),
                                 shrinker_for<R>(ctx, flat), make_sink(ctx, target));
}

template <class R, class Upstream, class Targets, class Input>
void adjoint(context& ctx, const resize_op<R>& op, const dims<4>& shape, const Upstream& d_out,
             const Targets& targets, Input&) {
  interpolate_kernels<R>::resize(ctx, op, true, make_source<R>(ctx, d_out, shape),
                                 shrinker_for<R>(ctx, d_out), make_sink<R>(ctx, item<0>(targets)));
}

}  // namespace strida::detail::STRIDA_CPU
