// clang-format off
#include <strida/cpu/kernels/sampling/deformable_attention/level_taps.inl>
#include <strida/cpu/kernels/sampling/deformable_attention/tasks.inl>
