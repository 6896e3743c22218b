#pragma once

// A released name, which stays.
#include <strida/ops/regions/ps_roi_pool.hpp>
