#pragma once

// A released name, which stays.
#include <strida/ops/regions/roi_align.hpp>
