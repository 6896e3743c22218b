#pragma once

// A released name, which stays.
#include <strida/ops/groups/voxel_features.hpp>
