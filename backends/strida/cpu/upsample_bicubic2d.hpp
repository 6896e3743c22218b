#pragma once

#include <strida/cpu/resample.hpp>
#include <strida/ops/resizing/upsample_bicubic2d.hpp>
