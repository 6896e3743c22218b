#pragma once

// The CPU's pointwise engine. It also moves every operator's tiles to and from memory, so strides,
// element types and fused expressions are handled here once, and kernels see only dense tiles.

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <strida/cpu/pointwise/lookahead.hpp>
#include <strida/cpu/pointwise/one_row.hpp>
#include <strida/cpu/pointwise/tile_io.hpp>
#include <strida/cpu/simd/simd.hpp>
#include <strida/expr.hpp>

#define STRIDA_CPU_KERNELS "strida/expr/formulas/arithmetic.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
#define STRIDA_CPU_KERNELS "strida/expr/formulas/elementary.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
#define STRIDA_CPU_KERNELS "strida/cpu/pointwise/copy_block.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
#define STRIDA_CPU_KERNELS "strida/cpu/pointwise/kernel.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
#define STRIDA_CPU_KERNELS "strida/cpu/pointwise/schedule.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
