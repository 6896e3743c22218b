#pragma once

// Everything in strida, on AMD GPUs. Compile with hipcc.

#include <strida/gpu/operators.hpp>
#include <strida/hip/executor.hpp>
#include <strida/hip/matrix.hpp>
#include <strida/hip/sort.hpp>
