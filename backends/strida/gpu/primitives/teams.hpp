#pragma once

// Where channels are contiguous, a team of neighbouring lanes shares a point, and its members take
// turns along the channels. A team is a power of two of at most 32, so it lies within any warp.

#include <algorithm>
#include <strida/core/scalar_math.hpp>
#include <strida/gpu/engine/runs.hpp>

namespace strida::detail::gpu {

/// The team that covers `channels` with runs of `Width`, but no more than a cache line of floats.
template <int Width>
int team_bits_for(int64_t channels) {
  return std::min(bits_for(ceil_div(channels, Width)), Width > 1 ? 3 : 5);
}

/// Gives each team one position of a shape, and a range of its channels, which are `Shape::axis`.
template <class Shape, int Rank>
class team_numbering {
  using index = typename Shape::index;

 public:
  struct place {
    registers<index, Rank> at;  // with the range's first channel
    index end;                  // of the range, which is empty for a thread with no work
    int member;
  };

  /// A range has `turns` runs for each member. Positions are numbered as `strides` order them.
  team_numbering(const dims<Rank>& shape, const dims<Rank>& strides, int team_bits, int64_t turns)
      : channels_(static_cast<index>(shape[Shape::axis])),
        range_(
            static_cast<index>(std::min(turns * (Shape::width << team_bits), shape[Shape::axis]))),
        team_bits_(team_bits),
        ranges_(in_ranges(shape, range_), strides) {}

  template <class Kernel>
  int64_t blocks() const {
    return ceil_div(ranges_.count() << team_bits_, threads_of<Kernel>);
  }

  STRIDA_KERNEL int team() const { return 1 << team_bits_; }

  template <class Kernel>
  STRIDA_KERNEL index number_of(int64_t block, int thread) const {
    return static_cast<index>(block) * (threads_of<Kernel> >> team_bits_) + (thread >> team_bits_);
  }

  template <class Kernel>
  STRIDA_KERNEL place place_of(int64_t block, int thread) const {
    const index number = number_of<Kernel>(block, thread);
    const bool works = number < static_cast<index>(ranges_.count());
    auto at = ranges_.start(works ? number : 0);
    const index first = at[Shape::axis] *= range_;
    return {at, works ? first + formula::lesser(channels_ - first, range_) : 0,
            thread & (team() - 1)};
  }

  /// Calls visit(position, length) for each of a member's runs.
  template <class Visit>
  STRIDA_KERNEL void for_each_run(const place& own, const Visit& visit) const {
    auto at = own.at;
    index& channel = at[Shape::axis];
    STRIDA_NO_UNROLL
    for (channel += own.member * Shape::width; channel < own.end;
         channel += Shape::width << team_bits_)
      visit(at, run_length<Shape::width>(own.end - channel));
  }

  /// Calls visit(position) for single channels, so that the team's are next to each other.
  template <class Visit>
  STRIDA_KERNEL void for_each_channel(const place& own, const Visit& visit) const {
    auto at = own.at;
    STRIDA_NO_UNROLL
    for (at[Shape::axis] += own.member; at[Shape::axis] < own.end; at[Shape::axis] += team())
      visit(at);
  }

  /// Gives every member the team's sums. The whole warp takes part.
  template <class Gpu, class Real, int Size>
  STRIDA_KERNEL void add_up(registers<Real, Size>& values) const {
    STRIDA_NO_UNROLL
    for (int distance = team() / 2; distance > 0; distance /= 2) {
      STRIDA_UNROLL
      for (int i = 0; i < Size; ++i) values[i] += Gpu::shuffle_xor(values[i], distance);
    }
  }

 private:
  static dims<Rank> in_ranges(dims<Rank> shape, int64_t range) {
    shape[Shape::axis] = ceil_div(shape[Shape::axis], range);
    return shape;
  }

  index channels_;
  index range_;
  int team_bits_;
  run_numbering<run_shape<index, 1, 0>, Rank> ranges_;
};

/// Launches a kernel whose member `teams` numbers its threads.
template <class Gpu, class Kernel>
void launch_teams(const context<Gpu>& ctx, const Kernel& kernel) {
  ctx.launch(kernel.teams.template blocks<Kernel>(), kernel);
}

}  // namespace strida::detail::gpu
