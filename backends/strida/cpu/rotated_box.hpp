#pragma once

#include <concepts>
#include <strida/cpu/executor.hpp>
#include <strida/cpu/kernels/boxes/rotated_box/interface.hpp>

namespace strida::detail::STRIDA_CPU {

template <std::derived_from<box_coder> Operator, class R, class Out, class Epilogue, class Anchors,
          class Other>
void forward(context& ctx, const Operator& op, const destination<R, Out, Epilogue>& target,
             Anchors& anchors, Other& others) {
  rotated_box_kernels<Operator, R>::forward(ctx, op, make_source<R>(ctx, anchors),
                                            make_source<R>(ctx, others), make_sink(ctx, target));
}

template <template <class> class Operator, class R, class Upstream, class Targets, class Anchors,
          class Other>
  requires std::derived_from<Operator<R>, box_coder>
void adjoint(context& ctx, const Operator<R>& op, const dims<3>& shape, const Upstream& d_out,
             const Targets& targets, Anchors& anchors, Other& others) {
  rotated_box_kernels<Operator<R>, R>::backward(
      ctx, op, make_source<R>(ctx, anchors), make_source<R>(ctx, others),
      make_source<R>(ctx, d_out, shape), if_wanted(make_sink<R>(ctx, item<0>(targets))),
      if_wanted(make_sink<R>(ctx, item<1>(targets))));
}

}  // namespace strida::detail::STRIDA_CPU
