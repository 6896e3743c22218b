#pragma once

// The expressions on which strida is timed beside a copy, Eigen and xtensor. Each library runs them
// in its own file.

#include <cstdint>
#include <functional>

namespace bench {

enum class problem {
  gated,           // a * b + sigmoid(c)
  normalise_nchw,  // (a - b) * c, where b and c have one value for each channel
  normalise_nhwc,
  sliced,      // a + b, each without its first and last `margin` columns
  transposed,  // a + transpose(b)
  sum_inner,
  sum_outer,
  max_inner,
  max_outer,
  sum_all,
};

inline constexpr std::int64_t margin = 3;

/// Each array is (side, side). As images, they are (side * side / channels / pixels, channels,
/// pixels).
struct operands {
  float* out;
  float* a;
  float* b;
  float* c;
  std::int64_t side;
  std::int64_t channels;
  std::int64_t pixels;

  std::int64_t images() const { return side * side / channels / pixels; }
};

std::function<void()> with_eigen(problem job, const operands& x, int threads);
std::function<void()> with_xtensor(problem job, const operands& x);

/// Plain loops, for the problems that are also timed on 64 elements.
void by_hand(problem job, const operands& x);

}  // namespace bench
