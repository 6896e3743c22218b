#pragma once

#include <strida/gpu/resize.hpp>
#include <strida/ops/interpolate.hpp>
