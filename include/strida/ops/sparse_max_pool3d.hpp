#pragma once

// A released name, which stays.
#include <strida/ops/sparse/sparse_max_pool3d.hpp>
