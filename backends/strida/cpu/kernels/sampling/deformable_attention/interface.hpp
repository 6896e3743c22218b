#pragma once

#include <strida/cpu/engine/tile_io.hpp>
#include <strida/ops/sampling/deformable_attention.hpp>

namespace strida::detail::STRIDA_CPU {

/// How the values lie in memory. The kernels read each of these in place.
enum class value_format { computed, half, bfloat16 };

template <class R, class T>
inline constexpr value_format format_of = !std::same_as<R, float>     ? value_format::computed
                                          : std::same_as<T, half>     ? value_format::half
                                          : std::same_as<T, bfloat16> ? value_format::bfloat16
                                                                      : value_format::computed;

template <class R>
struct attention_inputs {
  const source<R, 4>& value;
  const source<R, 6>& locations;
  const source<R, 5>& weights;
  value_format format;
};

/// A sink is null if its gradient is not wanted.
template <class R>
struct attention_gradients {
  const sink<R, 4>* value;
  const sink<R, 6>* locations;
  const sink<R, 5>* weights;
};

template <class R>
struct deformable_attention_kernels {
  static void forward(context& ctx, const deformable_attention_op<R>& op,
                      const attention_inputs<R>& in, const sink<R, 3>& out);

  static void backward(context& ctx, const deformable_attention_op<R>& op,
                       const attention_inputs<R>& in, const source<R, 3>& upstream,
                       const attention_gradients<R>& gradients);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/sampling/deformable_attention/schedule.hpp>
#endif
