#pragma once

#include <strida/hip/executor.hpp>

namespace strida::detail::gpu {

/// AMD's matrix instructions differ from one family to the next, so the threads multiply.
template <>
struct matrix_unit<hip_runtime> {
  template <class T>
  static constexpr bool takes = false;
  template <class T>
  static constexpr bool copies_ahead = false;
};

}  // namespace strida::detail::gpu
