#include <cmath>
#include <numeric>

#include "problems.hpp"

namespace bench {

void by_hand(problem job, const operands& x) {
  const std::int64_t size = x.side * x.side;
  if (job == problem::gated) {
    for (std::int64_t i = 0; i < size; ++i)
      x.out[i] = x.a[i] * x.b[i] + 1 / (1 + std::exp(-x.c[i]));
  } else if (job == problem::normalise_nchw) {
    for (std::int64_t i = 0; i < size;) {
      for (std::int64_t c = 0; c < x.channels; ++c) {
        for (const std::int64_t end = i + x.pixels; i < end; ++i)
          x.out[i] = (x.a[i] - x.b[c]) * x.c[c];
      }
    }
  } else {
    *x.out = std::accumulate(x.a, x.a + size, 0.0F);
  }
}

}  // namespace bench
