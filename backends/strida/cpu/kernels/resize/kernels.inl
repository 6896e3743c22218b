// clang-format off
#include <strida/cpu/kernels/resize/filter.inl>
#include <strida/cpu/kernels/resize/column_taps.inl>
#include <strida/cpu/kernels/resize/tiles.inl>
