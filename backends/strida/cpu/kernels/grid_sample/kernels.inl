// clang-format off
#include <strida/cpu/kernels/grid_sample/taps.inl>
#include <strida/cpu/kernels/grid_sample/blend.inl>
#include <strida/cpu/kernels/grid_sample/across_points.inl>
#include <strida/cpu/kernels/grid_sample/across_channels.inl>
#include <strida/cpu/kernels/grid_sample/scatter.inl>
#include <strida/cpu/kernels/grid_sample/gather.inl>
