#pragma once

// A released name, which stays.
#include <strida/ops/sampling/affine_grid.hpp>
