// clang-format off
#include <strida/cpu/primitives/cells.inl>
#include <strida/cpu/kernels/roi_align/tasks.inl>
