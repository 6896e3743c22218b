#include <strida/cpu/kernels/sampling/grid_sample/bytes/schedule.hpp>
