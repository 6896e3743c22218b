#pragma once

#include <strida/cpu/resample.hpp>
#include <strida/ops/upsample_bicubic2d.hpp>
