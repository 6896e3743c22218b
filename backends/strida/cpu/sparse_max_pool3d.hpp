#pragma once

#include <strida/cpu/executor.hpp>
#include <strida/cpu/sparse/sites.hpp>
#include <strida/ops/sparse/sparse_max_pool3d.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/sparse/convert.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
#define STRIDA_CPU_KERNELS "strida/cpu/sparse/max_pool.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
