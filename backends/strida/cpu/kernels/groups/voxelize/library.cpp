#include <strida/cpu/kernels/groups/voxelize/schedule.hpp>
