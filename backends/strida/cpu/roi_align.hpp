#pragma once

#include <strida/cpu/cells.hpp>
#include <strida/cpu/roi_sweep.hpp>
#include <strida/ops/regions/roi_align.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/roi_align.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
