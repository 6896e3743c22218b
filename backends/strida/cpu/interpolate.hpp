#pragma once

#include <strida/cpu/resample.hpp>
#include <strida/ops/resizing/interpolate.hpp>
