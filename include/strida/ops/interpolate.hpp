#pragma once

// A released name, which stays.
#include <strida/ops/resizing/interpolate.hpp>
