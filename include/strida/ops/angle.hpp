#pragma once

#include <cmath>
#include <strida/core/config.hpp>
#include <type_traits>

namespace strida::detail {

/// A rotation, given in radians.
template <class Real>
struct turn {
  Real cosine;
  Real sine;

  STRIDA_HOST_DEVICE explicit turn(Real angle) {
#if defined(__CUDA_ARCH__)
    // CUDA's sinf keeps an array in local memory for huge arguments; reducing in double does not.
    if constexpr (std::is_same_v<Real, float>) {
      double wide_sine, wide_cosine;
      sincospi(angle * 0.31830988618379067, &wide_sine, &wide_cosine);
      cosine = static_cast<float>(wide_cosine);
      sine = static_cast<float>(wide_sine);
    } else
#endif
    {
      cosine = std::cos(angle);
      sine = std::sin(angle);
    }
  }
};

}  // namespace strida::detail
