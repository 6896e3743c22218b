#pragma once

#include <strida/cpu/executor.hpp>

#include <strida/cpu/grid_sample/plan.hpp>
#include <strida/ops/sampling/grid_sample.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/grid_sample/taps.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
#define STRIDA_CPU_KERNELS "strida/cpu/grid_sample/interpolate.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
#define STRIDA_CPU_KERNELS "strida/cpu/grid_sample/across_points.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
#define STRIDA_CPU_KERNELS "strida/cpu/grid_sample/across_channels.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
#define STRIDA_CPU_KERNELS "strida/cpu/grid_sample/scatter.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
#define STRIDA_CPU_KERNELS "strida/cpu/grid_sample/schedule.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
#define STRIDA_CPU_KERNELS "strida/cpu/grid_sample/volume.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
