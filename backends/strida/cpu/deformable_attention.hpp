#pragma once

#include <strida/cpu/cells.hpp>
#include <strida/ops/deformable_attention.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/deformable_attention.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
