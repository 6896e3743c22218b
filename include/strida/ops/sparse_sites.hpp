#pragma once

// A released name, which stays.
#include <strida/ops/sparse/sparse_sites.hpp>
