#pragma once

// The reference shows the lines between two markers `//! [name]` as the example of that name.

#include <strida/cpu.hpp>

#include "printed.hpp"

namespace examples {

struct example {
  cpu::executor ex;
};

}  // namespace examples
