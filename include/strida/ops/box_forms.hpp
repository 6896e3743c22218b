#pragma once

// A released name, which stays.
#include <strida/ops/boxes/box_forms.hpp>
