#include <strida/cpu/kernels/resizing/interpolate/bytes/schedule.hpp>
