#pragma once

// A released name, which stays.
#include <strida/ops/boxes/rotated_box.hpp>
