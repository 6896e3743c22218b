#pragma once

// Applies one banded matrix to the rows of every plane, and another to its columns. A resize and
// its backward pass are both of this form.

#include <strida/cpu/executor.hpp>
#include <strida/cpu/resample/band_matrix.hpp>
#include <strida/cpu/resample/plan.hpp>
#include <strida/ops/resizing/resize.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/resample/filter.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
#define STRIDA_CPU_KERNELS "strida/cpu/resample/column_taps.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
#define STRIDA_CPU_KERNELS "strida/cpu/resample/schedule.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
#define STRIDA_CPU_KERNELS "strida/cpu/resample/resize.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
