#pragma once

// CMake, the Python package, Conan and the manual read the version from these three lines.
/// The first of the version's three numbers.
#define STRIDA_VERSION_MAJOR 0
/// The second of the version's three numbers.
#define STRIDA_VERSION_MINOR 2
/// The last of the version's three numbers.
#define STRIDA_VERSION_PATCH 0

/// One number to compare: 10203 is version 1.2.3.
#define STRIDA_VERSION \
  (STRIDA_VERSION_MAJOR * 10000 + STRIDA_VERSION_MINOR * 100 + STRIDA_VERSION_PATCH)
