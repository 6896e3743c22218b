#pragma once

// strida_check_quiet includes this after strida's headers. A warning in a template belongs to the
// template's own line, so the headers are still checked when a test instantiates them.

#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wfloat-conversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"
#pragma GCC diagnostic ignored "-Wshadow"
