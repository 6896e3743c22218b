#pragma once

#include <strida/cpu/executor.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/cells.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
