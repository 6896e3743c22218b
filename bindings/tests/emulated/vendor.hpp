#pragma once

// As STRIDA_RUNTIME_VENDOR, runs the bindings' code for GPUs on the emulator.

#include <strida/gpu/graph.hpp>
#include <strida/gpu/operators.hpp>

#include "emulator/matrix.hpp"
#include "emulator/runtime.hpp"

namespace strida::runtime {
using vendor = emulator::runtime;
}
