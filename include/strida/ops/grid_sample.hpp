#pragma once

// A released name, which stays.
#include <strida/ops/sampling/grid_sample.hpp>
