#pragma once

#include <strida/cpu/resample.hpp>
#include <strida/ops/interpolate.hpp>
