#pragma once

#include <nanobind/nanobind.h>

namespace strida::python {

/// Adds `is_plain` and `Shortcut`, which strida/torch/_dispatcher/_shortcut.py explains and uses.
void define_shortcut(nanobind::module_& scope);

}  // namespace strida::python
