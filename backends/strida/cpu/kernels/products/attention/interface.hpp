#pragma once

#include <strida/cpu/engine/tile_io.hpp>
#include <strida/ops/products/attention.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R>
struct attended_tokens {
  const dense_attention_op& op;
  sequences queries;
  sequences keys;
  const source<R, 4>& query;
  const source<R, 4>& key;
  const source<R, 4>& value;
};

template <class R>
struct dense_attention_kernels {
  static void forward(context& ctx, const attended_tokens<R>& given, const sink<R, 4>& out);
  /// A gradient is null if it is not wanted.
  static void backward(context& ctx, const attended_tokens<R>& given, const source<R, 4>& upstream,
                       const sink<R, 4>* d_query, const sink<R, 4>* d_key,
                       const sink<R, 4>* d_value);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/products/attention/schedule.hpp>
#endif
