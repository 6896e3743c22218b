#pragma once

#include <strida/cpu/simd/simd.hpp>
#include <strida/ops/boxes/box_iou.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/primitives/box_list.inl"
#define STRIDA_CPU_WITH_AVX512
#include <strida/cpu/simd/each_set.inl>
