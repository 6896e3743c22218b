#pragma once

// Most kernels give each thread a run: a few neighbouring elements along one axis. Neighbouring
// threads follow the output's smallest stride, so accesses coalesce in NCHW and NHWC alike.

#include <algorithm>
#include <cstdlib>
#include <strida/core/search.hpp>
#include <strida/gpu/engine/bits.hpp>
#include <strida/gpu/engine/context.hpp>

namespace strida::detail::gpu {

template <class T, int Size>
struct registers {
  static constexpr int size = Size;
  T values[Size];
  STRIDA_KERNEL T& operator[](int i) { return values[i]; }
  STRIDA_KERNEL const T& operator[](int i) const { return values[i]; }
};

template <class Index, int Rank>
STRIDA_KERNEL dims<Rank> position_of(const registers<Index, Rank>& at) {
  dims<Rank> position;
  STRIDA_UNROLL
  for (int axis = 0; axis < Rank; ++axis) position[axis] = at[axis];
  return position;
}

/// One that is not known at compile time. An index would move the array to local memory.
template <class T, int Size>
STRIDA_KERNEL T element_of(const registers<T, Size>& values, int index) {
  T found = values[0];
  STRIDA_UNROLL
  for (int i = 1; i < Size; ++i) found = i == index ? values[i] : found;
  return found;
}

/// sum += weight * values
template <class Real, int Width>
STRIDA_KERNEL void add_scaled(registers<Real, Width>& sum, Real weight,
                              const registers<Real, Width>& values) {
  STRIDA_UNROLL
  for (int i = 0; i < Width; ++i) sum[i] += weight * values[i];
}

/// What a kernel is compiled for: its offsets' type, the length of its runs, and their axis.
template <class Index, int Width, int Axis>
struct run_shape {
  using index = Index;
  static constexpr int width = Width;
  static constexpr int axis = Axis;
};

using one_element = run_shape<int64_t, 1, 0>;

/// The run that fills a 16-byte access.
template <class T>
inline constexpr int packet_width = sizeof(T) > 1 ? 16 / sizeof(T) : 8;

/// The length of a run that has `left` elements, at least one, before the end.
template <int Width, class Index>
STRIDA_KERNEL int run_length(Index left) {
  return Width > 1 && left < Width ? static_cast<int>(left) : Width;
}

inline constexpr int64_t max_narrow_offset = int64_t{1} << 30;

/// About as many threads as a large GPU holds at once.
inline constexpr int64_t busy_threads = 1 << 18;

/// Calls use(run_shape) with 32-bit offsets if `fits`, else with the one 64-bit fallback.
template <int Width, int Axis, class Use>
void with_run_shape(bool fits, const Use& use) {
  fits ? use(run_shape<int32_t, Width, Axis>{}) : use(run_shape<int64_t, 1, Axis>{});
}

/// number / step % extent. While step * extent and the number are below 2^31, that takes three
/// multiplications: the fraction of number / (step * extent), in fixed point, times the extent.
template <class Index>
class digit {
 public:
  digit() = default;
  digit(int64_t step, int64_t extent)
      : step_(static_cast<Index>(step)), extent_(static_cast<Index>(extent)) {
    const std::uint64_t reciprocal = highest<std::uint64_t> / to_unsigned(step * extent) + 1;
    low_ = static_cast<std::uint32_t>(reciprocal);
    high_ = static_cast<std::uint32_t>(reciprocal >> 32U);
  }

  STRIDA_KERNEL Index of_small(std::uint32_t number) const {
    const std::uint32_t fraction = high_product(number, low_) + number * high_ + 1;
    return static_cast<Index>(high_product(fraction, static_cast<std::uint32_t>(extent_)));
  }
  STRIDA_KERNEL Index of(Index number) const { return number / step_ % extent_; }

 private:
  Index step_ = 1;
  Index extent_ = 1;
  std::uint32_t low_ = 0;
  std::uint32_t high_ = 0;
};

/// The axis with the smallest stride, among those that are longer than 1.
template <int Rank>
int innermost_axis(const dims<Rank>& shape, const dims<Rank>& strides) {
  int inner = Rank - 1;
  for (int axis = inner - 1; axis >= 0; --axis) {
    if (shape[axis] > 1 &&
        (shape[inner] == 1 || std::abs(strides[axis]) < std::abs(strides[inner])))
      inner = axis;
  }
  return inner;
}

template <class View>
int innermost_axis(const View& array) {
  return innermost_axis(array.shape(), array.strides());
}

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
      digits_[axis] = {step, shape[axis]};
    }
  }

  STRIDA_HOST_DEVICE int64_t count() const { return count_; }

  STRIDA_KERNEL registers<index, Rank> start(int64_t number) const {
    registers<index, Rank> at;
    if (sizeof(index) == 4 || count_ <= highest<int32_t>) {
      STRIDA_UNROLL
      for (int axis = 0; axis < Rank; ++axis)
        at[axis] = digits_[axis].of_small(static_cast<std::uint32_t>(number));
    } else {
      STRIDA_UNROLL
      for (int axis = 0; axis < Rank; ++axis) at[axis] = digits_[axis].of(number);
    }
    at[Shape::axis] *= Shape::width;
    return at;
  }

  /// The elements in the run at `at`; only the last along the axis is short.
  STRIDA_KERNEL int length(const registers<index, Rank>& at) const {
    return run_length<Shape::width>(length_ - at[Shape::axis]);
  }

 private:
  digit<index> digits_[Rank];
  index length_;
  int64_t count_;
};

template <class Shape, int Rank, class Body>
struct each_run_body {
  static constexpr int threads = threads_of<Body>;
  static constexpr int resident_blocks = resident_blocks_of<Body>;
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
