#pragma once

#include <strida/core/config.hpp>

namespace strida::detail {

/// The least i in [0, count) for which holds(i), or `count`. Once it holds, it holds from there on.
STRIDA_CALLS_EITHER_SIDE
template <class Index, class Holds>
STRIDA_HOST_DEVICE STRIDA_INLINE Index first_where(Index count, const Holds& holds) {
  Index low = 0;
  while (low < count) {
    const Index middle = low + (count - low) / 2;
    if (holds(middle)) {
      count = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

}  // namespace strida::detail
