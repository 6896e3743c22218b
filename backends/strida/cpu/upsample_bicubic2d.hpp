#pragma once

#include <strida/cpu/interpolate.hpp>
#include <strida/ops/resizing/upsample_bicubic2d.hpp>
