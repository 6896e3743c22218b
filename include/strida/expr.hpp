#pragma once

// The expression language. Each backend's executor includes it.

#include <strida/core/print.hpp>
#include <strida/core/range_views.hpp>
#include <strida/core/status.hpp>
#include <strida/expr/arithmetic.hpp>
#include <strida/expr/assign.hpp>
#include <strida/expr/backward.hpp>
#include <strida/expr/bits.hpp>
#include <strida/expr/copy.hpp>
#include <strida/expr/custom.hpp>
#include <strida/expr/elementary.hpp>
#include <strida/expr/explain.hpp>
#include <strida/expr/gather.hpp>
#include <strida/expr/generators.hpp>
#include <strida/expr/join.hpp>
#include <strida/expr/layer_norm.hpp>
#include <strida/expr/logic.hpp>
#include <strida/expr/map.hpp>
#include <strida/expr/pad.hpp>
#include <strida/expr/rearrange.hpp>
#include <strida/expr/reductions.hpp>
#include <strida/expr/rounding.hpp>
#include <strida/expr/sharing.hpp>
#include <strida/expr/softmax.hpp>
#include <strida/expr/special.hpp>
#include <strida/expr/statistics.hpp>
#include <strida/expr/views.hpp>
