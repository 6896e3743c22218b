#pragma once

// A released name, which stays.
#include <strida/ops/groups/voxelize.hpp>
