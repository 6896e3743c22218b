#include <strida/cpu/kernels/sparse/kernel_map/schedule.hpp>
