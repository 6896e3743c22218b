#pragma once

// Everything in strida, on NVIDIA GPUs. Compile with nvcc.

#include <strida/cuda/executor.hpp>
#include <strida/cuda/matrix.hpp>
#include <strida/cuda/sort.hpp>
#include <strida/gpu/operators.hpp>
