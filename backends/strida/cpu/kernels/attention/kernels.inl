// clang-format off
#include <strida/cpu/kernels/attention/level_taps.inl>
#include <strida/cpu/kernels/attention/tasks.inl>
