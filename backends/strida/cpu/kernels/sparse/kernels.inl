// clang-format off
#include <strida/cpu/kernels/sparse/convert.inl>
#include <strida/cpu/kernels/sparse/max_pool.inl>
