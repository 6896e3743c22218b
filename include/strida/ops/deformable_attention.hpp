#pragma once

// A released name, which stays.
#include <strida/ops/sampling/deformable_attention.hpp>
