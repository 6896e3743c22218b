#pragma once

#include <concepts>
#include <strida/gpu/engine/kernel.hpp>
#include <type_traits>

namespace strida::detail::gpu {

/// An item under a key. Ties go to the lower index, which is not negative.
template <std::unsigned_integral Key>
class ranked {
  static constexpr bool joined = sizeof(Key) == 4;  // in one number, which compares at once

 public:
  ranked() = default;
  STRIDA_KERNEL ranked(Key key, int32_t index) : bits_(key), index_(index) {
    if constexpr (joined) bits_ = bits_ << 32U | static_cast<std::uint32_t>(index);
  }

  STRIDA_KERNEL Key key() const { return static_cast<Key>(joined ? bits_ >> 32U : bits_); }
  STRIDA_KERNEL int32_t index() const {
    if constexpr (joined) {
      return static_cast<int32_t>(bits_);
    } else {
      return index_;
    }
  }

  STRIDA_KERNEL bool operator<(const ranked& other) const {
    return bits_ < other.bits_ || (!joined && bits_ == other.bits_ && index() < other.index());
  }

  /// That of the lane whose number differs by the bits of `mask`.
  template <class Gpu>
  STRIDA_KERNEL ranked shuffled(int mask) const {
    ranked other = *this;
    other.bits_ = Gpu::shuffle_xor(bits_, mask);
    if constexpr (!joined) other.index_ = Gpu::shuffle_xor(index_, mask);
    return other;
  }

  /// A team is a power of two of neighbouring lanes. The whole warp takes part.
  template <class Gpu>
  STRIDA_KERNEL ranked least_in_team(int lanes) const {
    ranked least = *this;
    STRIDA_UNROLL
    for (int step = 1; step < 32; step *= 2) {
      if (step >= lanes) continue;
      const ranked other = least.template shuffled<Gpu>(step);
      if (other < least) least = other;
    }
    return least;
  }

 private:
  struct nothing {
    nothing() = default;
    STRIDA_KERNEL nothing(int32_t) {}
  };

  std::uint64_t bits_;
  [[no_unique_address]] std::conditional_t<joined, nothing, int32_t> index_;
};

/// One stage of a bitonic network whose pairs all put the lesser first, so that any length will do.
/// `step` halves from `run` down to 1, which merges sorted runs of that length.
struct bitonic_pair {
  int64_t first;
  int64_t second;

  STRIDA_KERNEL bitonic_pair(int64_t pair, int64_t run, int64_t step)
      : first(2 * pair - (pair & (step - 1))), second(first ^ (step == run ? 2 * run - 1 : step)) {}
};

}  // namespace strida::detail::gpu
