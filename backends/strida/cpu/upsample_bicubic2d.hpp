#pragma once

#include <strida/cpu/resample.hpp>
#include <strida/ops/upsample_bicubic2d.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/upsample_bicubic2d.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
