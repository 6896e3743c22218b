#pragma once

#include <strida/gpu/primitives/ranked.hpp>
#include <strida/ops/ranking/topk.hpp>

namespace strida::detail::gpu {

/// Dense lines that hold the best values of the given ones, in their first order.
template <class T>
struct candidates {
  topk_op<T> op;
  const T* values;
  int64_t lines;
  int64_t length;
  const int32_t* places = nullptr;  // in the given lines, unless these are they

  STRIDA_KERNEL order_key_t<T> key(int64_t line, int64_t i) const {
    return op.key(values[line * length + i]);
  }
  STRIDA_KERNEL int32_t place(int64_t line, int64_t i) const {
    return places != nullptr ? places[line * length + i] : static_cast<int32_t>(i);
  }
};

}  // namespace strida::detail::gpu
