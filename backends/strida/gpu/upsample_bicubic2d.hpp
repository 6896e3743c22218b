#pragma once

#include <strida/gpu/resize.hpp>
#include <strida/ops/upsample_bicubic2d.hpp>
