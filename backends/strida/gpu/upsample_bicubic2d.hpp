#pragma once

#include <strida/gpu/interpolate.hpp>
#include <strida/ops/resizing/upsample_bicubic2d.hpp>
