#pragma once

#include <strida/cpu/grid_sample.hpp>
#include <strida/ops/sampling/deformable_attention.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/deformable_attention/level_taps.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
#define STRIDA_CPU_KERNELS "strida/cpu/deformable_attention/schedule.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
