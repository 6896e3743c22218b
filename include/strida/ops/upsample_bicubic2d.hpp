#pragma once

// A released name, which stays.
#include <strida/ops/resizing/upsample_bicubic2d.hpp>
