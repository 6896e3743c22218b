#pragma once

#include <strida/cpu/executor.hpp>
#include <strida/cpu/ps_roi_pool/roi_table.hpp>
#include <strida/ops/regions/ps_roi_pool.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/ps_roi_pool/schedule.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
