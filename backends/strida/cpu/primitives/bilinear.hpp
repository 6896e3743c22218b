#pragma once

#include <strida/cpu/primitives/weighted_gather.hpp>
#include <strida/ops/sampling/axis.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/primitives/bilinear.inl"
#define STRIDA_CPU_WITH_AVX512
#include <strida/cpu/simd/each_set.inl>
