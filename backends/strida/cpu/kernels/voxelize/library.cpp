#include <strida/cpu/kernels/voxelize/schedule.hpp>
