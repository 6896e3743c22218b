#pragma once

#include <strida/cpu/executor.hpp>
#include <strida/ops/boxes/box_forms.hpp>
#include <strida/ops/boxes/box_iou.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/box_iou.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
