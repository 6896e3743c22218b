#pragma once

#include <strida/cpu/generic.hpp>
#include <strida/cpu/reduce/plan.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/reduce/fold.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
#define STRIDA_CPU_KERNELS "strida/cpu/reduce/schedule.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
