#pragma once

// Most kernels give each thread a run: a few neighbouring elements along one axis. Neighbouring
// threads follow the output's smallest stride, so accesses coalesce in NCHW and NHWC alike.

#include <algorithm>
#include <cstdlib>
#include <strida/gpu/context.hpp>

namespace strida::detail::gpu {

template <class T, int Size>
struct registers {
  T values[Size];
  STRIDA_KERNEL T& operator[](int i) { return values[i]; }
  STRIDA_KERNEL const T& operator[](int i) const { return values[i]; }
};

/// sum += weight * values
template <class Real, int Width>
STRIDA_KERNEL void add_scaled(registers<Real, Width>& sum, Real weight,
                              const registers<Real, Width>& values) {
  STRIDA_UNROLL
  for (int i = 0; i < Width; ++i) sum[i] += weight * values[i];
}

/// The least i in [0, count) for which holds(i), or `count`. Once it holds, it holds from there on.
template <class Holds>
STRIDA_KERNEL int64_t first_where(int64_t count, const Holds& holds) {
  int64_t low = 0;
  while (low < count) {
    const int64_t middle = low + (count - low) / 2;
    if (holds(middle)) {
      count = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

/// What a kernel is compiled for: its offsets' type, the length of its runs, and their axis.
template <class Index, int Width, int Axis>
struct run_shape {
  using index = Index;
  static constexpr int width = Width;
  static constexpr int axis = Axis;
};

/// The run that fills a 16-byte access.
template <class T>
inline constexpr int packet_width = sizeof(T) > 1 ? 16 / sizeof(T) : 8;

inline constexpr int64_t max_narrow_offset = int64_t{1} << 30;

/// Calls use(run_shape) with 32-bit offsets if `fits`, else with the one 64-bit fallback.
template <int Width, int Axis, class Use>
void with_run_shape(bool fits, const Use& use) {
  fits ? use(run_shape<int32_t, Width, Axis>{}) : use(run_shape<int64_t, 1, Axis>{});
}

/// Division by a constant. For 32 bits it is a multiplication and a shift.
template <class Index>
class divisor {
 public:
  divisor() = default;
  explicit divisor(int64_t by) : by_(static_cast<Index>(by)) {
    if constexpr (sizeof(Index) == 4) {
      while ((int64_t{1} << shift_) < by) ++shift_;
      multiplier_ = static_cast<std::uint32_t>((((int64_t{1} << shift_) - by) << 32) / by + 1);
    }
  }

  STRIDA_KERNEL Index quotient(Index value) const {
    if constexpr (sizeof(Index) == 4) {
      const auto bits = static_cast<std::uint32_t>(value);
      return static_cast<Index>(
          (static_cast<std::uint32_t>(std::uint64_t{bits} * multiplier_ >> 32U) + bits) >> shift_);
    } else {
      return value / by_;
    }
  }
  STRIDA_KERNEL Index remainder(Index value) const { return value - quotient(value) * by_; }

 private:
  Index by_ = 1;
  std::uint32_t multiplier_ = 1;
  std::uint32_t shift_ = 0;
};

/// Numbers the runs of a non-empty shape, fastest along the smallest of `strides`.
template <class Shape, int Rank>
class run_numbering {
  using index = typename Shape::index;

 public:
  run_numbering(dims<Rank> shape, const dims<Rank>& strides)
      : length_(static_cast<index>(shape[Shape::axis])) {
    shape[Shape::axis] = ceil_div(shape[Shape::axis], Shape::width);
    count_ = product(shape);
    for (int axis = 0; axis < Rank; ++axis) {
      int64_t step = 1;
      for (int other = 0; other < Rank; ++other) {
        const int64_t gap = std::abs(strides[other]) - std::abs(strides[axis]);
        if (gap < 0 || (gap == 0 && other > axis)) step *= shape[other];
      }
      steps_[axis] = divisor<index>(step);
      extents_[axis] = divisor<index>(shape[axis]);
    }
  }

  STRIDA_HOST_DEVICE int64_t count() const { return count_; }

  STRIDA_KERNEL registers<index, Rank> start(int64_t number) const {
    registers<index, Rank> at;
    STRIDA_UNROLL
    for (int axis = 0; axis < Rank; ++axis)
      at[axis] = extents_[axis].remainder(steps_[axis].quotient(static_cast<index>(number)));
    at[Shape::axis] *= Shape::width;
    return at;
  }

  /// The elements in the run at `at`; only the last along the axis is short.
  STRIDA_KERNEL int length(const registers<index, Rank>& at) const {
    const index left = length_ - at[Shape::axis];
    return left < Shape::width ? static_cast<int>(left) : Shape::width;
  }

 private:
  divisor<index> steps_[Rank];
  divisor<index> extents_[Rank];
  index length_;
  int64_t count_;
};

template <class Shape, int Rank, class Body>
struct each_run_body {
  run_numbering<Shape, Rank> runs;
  Body body;

  STRIDA_KERNEL void operator()(int64_t number) const {
    const auto at = runs.start(number);
    body(at, runs.length(at));
  }
};

/// Runs body(position, length) for each run of `shape`.
template <class Shape, class Gpu, int Rank, class Body>
void for_each_run(const context<Gpu>& ctx, const dims<Rank>& shape, const dims<Rank>& strides,
                  const Body& body) {
  if (product(shape) == 0) return;
  const run_numbering<Shape, Rank> runs(shape, strides);
  ctx.for_each_index(runs.count(), each_run_body<Shape, Rank, Body>{runs, body});
}

}  // namespace strida::detail::gpu
