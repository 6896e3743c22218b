#pragma once

#include <strida/cpu/box_iou.hpp>
#include <strida/cpu/sparse/sort.hpp>
#include <strida/ops/boxes/nms.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/nms.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
