#pragma once

#include <concepts>
#include <strida/cpu/executor.hpp>
#include <strida/ops/boxes/rotated_box.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/rotated_box.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
