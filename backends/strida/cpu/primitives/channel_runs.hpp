#pragma once

#include <algorithm>
#include <strida/cpu/simd/simd.hpp>
#include <strida/ops/groups/index_lists.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/primitives/channel_runs.inl"
#define STRIDA_CPU_WITH_AVX512
#include <strida/cpu/simd/each_set.inl>
