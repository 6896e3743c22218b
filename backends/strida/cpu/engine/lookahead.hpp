#pragma once

#include <cstdint>
#include <strida/core/buffer.hpp>
#include <strida/core/dims.hpp>
#include <strida/cpu/config.hpp>

namespace strida::detail::STRIDA_CPU {

/// Fetches the memory that the next tile will read, a little at each step of the current tile's
/// arithmetic. Otherwise a core waits for memory and computes by turns, and the times add up.
class lookahead {
 public:
  lookahead() = default;

  /// `runs` runs of `run_bytes`, `pitch` bytes apart, spread over about `steps` steps.
  lookahead(const void* first, int64_t runs, int64_t run_bytes, int64_t pitch, int64_t steps)
      : next_(reinterpret_cast<std::uintptr_t>(first)),
        run_end_(next_ + to_unsigned(run_bytes)),
        run_bytes_(to_unsigned(run_bytes)),
        pitch_(to_unsigned(pitch)),
        runs_(runs),
        lines_(ceil_div(runs * ceil_div(run_bytes, cache_line), steps)) {}

  STRIDA_INLINE void step() {
    for (int64_t line = 0; line < lines_; ++line) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie past the array.
      __builtin_prefetch(reinterpret_cast<const void*>(next_), 0, 2);
      next_ += cache_line;
    }
    if (next_ < run_end_) return;
    run_end_ += pitch_;
    next_ = run_end_ - run_bytes_;
    if (--runs_ > 0) return;
    lines_ = 0;
    run_end_ = UINTPTR_MAX;
  }

 private:
  std::uintptr_t next_ = 0;
  std::uintptr_t run_end_ = UINTPTR_MAX;
  std::uintptr_t run_bytes_ = 0;
  std::uintptr_t pitch_ = 0;
  int64_t runs_ = 0;
  int64_t lines_ = 0;  // in a step
};

}  // namespace strida::detail::STRIDA_CPU
