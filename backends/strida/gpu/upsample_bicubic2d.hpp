#pragma once

#include <strida/gpu/resize.hpp>
#include <strida/ops/resizing/upsample_bicubic2d.hpp>
