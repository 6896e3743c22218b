#pragma once

#include <strida/core/scalar_math.hpp>

namespace strida::detail::formula {
#include <strida/ops/cubic.inl>
}
