// clang-format off
#include <strida/cpu/kernels/sparse/sites/convert.inl>
#include <strida/cpu/kernels/sparse/sites/max_pool.inl>
