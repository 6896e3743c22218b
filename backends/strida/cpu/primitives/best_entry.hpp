#pragma once

// The greatest of some numbered values, and the least number among equals.

#include <strida/cpu/primitives/point_tree.hpp>
#include <strida/cpu/simd/simd.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R>
struct best_entry {
  R value;
  typename point_tree<R>::index number;
};

}  // namespace strida::detail::STRIDA_CPU

#define STRIDA_CPU_KERNELS "strida/cpu/primitives/best_entry.inl"
#include <strida/cpu/simd/each_set.inl>
