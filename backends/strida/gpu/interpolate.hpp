#pragma once

#include <strida/gpu/resize.hpp>
#include <strida/ops/resizing/interpolate.hpp>
