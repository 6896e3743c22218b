#pragma once

// Boxes within an array, and the dense scratch tiles that hold them.

#include <algorithm>
#include <concepts>
#include <strida/core/buffer.hpp>
#include <strida/core/view.hpp>
#include <strida/cpu/config.hpp>

namespace strida::detail::STRIDA_CPU {

// Budgets that suit current x86 and Arm cores. They set speed only, never results.
inline constexpr int64_t l1_tile_bytes = 16 << 10;
inline constexpr int64_t l2_tile_bytes = 384 << 10;
/// An output this large would not stay in the last-level cache, so it is stored past it.
inline constexpr int64_t streaming_bytes = 20 << 20;

/// Rows with contiguous elements, `pitch` apart.
template <class T>
struct pitched {
  T* data;
  int64_t pitch;

  STRIDA_INLINE T* operator[](int64_t row) const { return data + row * pitch; }
  pitched from(int64_t column) const { return {data + column, pitch}; }

  template <std::same_as<const T> Constant>
  operator pitched<Constant>() const {
    return {data, pitch};
  }
};

/// A pitch of an odd number of cache lines, with which a column uses all of the cache's sets.
template <class T>
int64_t odd_pitch(int64_t length) {
  constexpr int64_t line = cache_line / sizeof(T);
  return (ceil_div(length, line) | 1) * line;
}

template <int Rank>
struct box {
  dims<Rank> origin;
  dims<Rank> shape;

  box moved_by(const dims<Rank>& offset) const {
    box moved = *this;
    for (int axis = 0; axis < Rank; ++axis) moved.origin[axis] += offset[axis];
    return moved;
  }
};

/// Calls visit(position) for each position of a box, in row-major order.
template <int Rank, class Visit>
void for_each_position(const box<Rank>& part, const Visit& visit) {
  dims<Rank> at = part.origin;
  for (int64_t left = product(part.shape); left > 0; --left) {
    visit(at);
    for (int axis = Rank - 1; axis >= 0 && ++at[axis] == part.origin[axis] + part.shape[axis];
         --axis) {
      at[axis] = part.origin[axis];
    }
  }
}

/// Covers a non-empty shape with boxes of at most `tile`, numbered in row-major order.
template <int Rank>
class tiling {
 public:
  [[gnu::noinline]] tiling(const dims<Rank>& shape, const dims<Rank>& tile) : shape_(shape) {
    for (int axis = 0; axis < Rank; ++axis) {
      tile_[axis] = std::clamp<int64_t>(tile[axis], 1, shape[axis]);
      counts_[axis] = ceil_div(shape[axis], tile_[axis]);
    }
  }

  /// Boxes of at most `elements`, as long as can be along the inner axes.
  static tiling of_size(const dims<Rank>& shape, int64_t elements) {
    dims<Rank> tile;
    for (int axis = Rank - 1; axis >= 0; --axis) {
      tile[axis] = std::clamp<int64_t>(elements, 1, shape[axis]);
      elements /= shape[axis];
    }
    return {shape, tile};
  }

  int64_t count() const { return product(counts_); }
  int64_t count(int axis) const { return counts_[axis]; }
  const dims<Rank>& tile() const { return tile_; }

  [[gnu::noinline]] box<Rank> operator[](int64_t index) const {
    box<Rank> result;
    for (int axis = Rank - 1; axis >= 0; --axis) {
      if (counts_[axis] > 1) {
        result.origin[axis] = index % counts_[axis] * tile_[axis];
        index /= counts_[axis];
      }
      result.shape[axis] = std::min(tile_[axis], shape_[axis] - result.origin[axis]);
    }
    return result;
  }

 private:
  dims<Rank> shape_;
  dims<Rank> tile_;
  dims<Rank> counts_;
};

/// Calls visit(box, how many elements came before it) for boxes that cover `count` elements from
/// number `first` on, in row-major order.
template <int Rank, class Visit>
void for_each_box(const dims<Rank>& shape, int64_t first, int64_t count, const Visit& visit) {
  for (int64_t done = 0; done < count;) {
    box<Rank> part{unravel(first + done, shape), {}};
    int64_t size = 1;
    bool grows = true;
    for (int axis = Rank - 1; axis >= 0; --axis) {
      part.shape[axis] =
          grows ? std::min(shape[axis] - part.origin[axis], (count - done) / size) : 1;
      grows = grows && part.shape[axis] == shape[axis];
      size *= part.shape[axis];
    }
    visit(part, done);
    done += size;
  }
}

/// A view that is row-major but for `axis`: its stride is `step`, and the others count in `unit`.
template <class T, int Rank>
view<T, Rank> view_with_step(T* data, const dims<Rank>& shape, int axis, int64_t step,
                             int64_t unit) {
  dims<Rank> others = shape;
  others[axis] = 1;
  dims<Rank> strides = row_major(others);
  for (int other = 0; other < Rank; ++other) strides[other] *= unit;
  strides[axis] = step;
  return {{}, data, shape, strides};
}

/// Sees an array (N, C, ...) as a matrix with a row for each position and a column for each
/// channel. Calls visit(origin, view) for the boxes of the array that make up `part` of that
/// matrix, which `tile` holds with `strides`.
template <int Rank, class T, class Visit>
void for_each_box_of_rows(dims<Rank> shape, const box<2>& part, T* tile, const dims<2>& strides,
                          const Visit& visit) {
  shape[1] = 1;
  for_each_box(shape, part.origin[0], part.shape[0], [&](box<Rank> piece, int64_t done) {
    piece.origin[1] = part.origin[1];
    piece.shape[1] = part.shape[1];
    visit(piece.origin,
          view_with_step(tile + done * strides[0], piece.shape, 1, strides[1], strides[0]));
  });
}

/// The elements of one channel of one image.
template <int Rank>
int64_t plane_size(const dims<Rank>& shape) {
  int64_t size = 1;
  for (int axis = 2; axis < Rank; ++axis) size *= shape[axis];
  return size;
}

/// An (N, C, ...) view of packed pixels: each has its channels together, and they lie `pitch`
/// apart.
template <class T, int Rank = 4>
view<T, Rank> interleaved_view(T* data, const dims<Rank>& shape, int64_t pitch) {
  return view_with_step(data, shape, 1, 1, pitch);
}

/// A view with a dense plane for each index along `axis`. The planes lie `pitch` apart.
template <class T, int Rank>
view<T, Rank> planar_view(T* data, const dims<Rank>& shape, int axis, int64_t pitch) {
  return view_with_step(data, shape, axis, pitch, 1);
}

/// Whether (N, C, H, W) strides put a pixel's channels closer together than a row's pixels.
inline bool channels_last(const dims<4>& shape, const dims<4>& strides) {
  const int64_t pixel_stride = shape[3] > 1 ? strides[3] : strides[2];
  return shape[1] > 1 && strides[1] != 0 && std::abs(strides[1]) < std::abs(pixel_stride);
}

}  // namespace strida::detail::STRIDA_CPU
