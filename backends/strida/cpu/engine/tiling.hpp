#pragma once

// Boxes within an array, and the dense scratch tiles that hold them.

#include <algorithm>
#include <strida/core/view.hpp>
#include <strida/cpu/config.hpp>

namespace strida::detail::STRIDA_CPU {

// Budgets that suit current x86 and Arm cores. They set speed only, never results.
inline constexpr int64_t l1_tile_bytes = 16 << 10;
inline constexpr int64_t l2_tile_bytes = 384 << 10;
/// An output this large would not stay in the last-level cache, so it is stored past it.
inline constexpr int64_t streaming_bytes = 20 << 20;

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

/// Sees an array (N, C, ...) as a matrix with a row for each position and a column for each
/// channel. Calls visit(origin, view) for the boxes of the array that make up `part` of that
/// matrix, which `tile` holds with `strides`.
template <int Rank, class T, class Visit>
void for_each_box_of_rows(dims<Rank> shape, const box<2>& part, T* tile, const dims<2>& strides,
                          const Visit& visit) {
  shape[1] = 1;
  for_each_box(shape, part.origin[0], part.shape[0], [&](box<Rank> piece, int64_t done) {
    dims<Rank> steps = row_major(piece.shape);
    for (int axis = 0; axis < Rank; ++axis) steps[axis] *= strides[0];
    steps[1] = strides[1];
    piece.origin[1] = part.origin[1];
    piece.shape[1] = part.shape[1];
    visit(piece.origin, view<T, Rank>({}, tile + done * strides[0], piece.shape, steps));
  });
}

/// The elements of one channel of one image.
template <int Rank>
int64_t plane_size(const dims<Rank>& shape) {
  int64_t size = 1;
  for (int axis = 2; axis < Rank; ++axis) size *= shape[axis];
  return size;
}

/// An (N, C, H, W) view of dense memory in which a pixel's channels lie together, `pitch` apart.
template <class T>
view<T, 4> interleaved_view(T* data, const dims<4>& shape, int64_t pitch) {
  return {{}, data, shape, {shape[2] * shape[3] * pitch, 1, shape[3] * pitch, pitch}};
}

/// Whether (N, C, H, W) strides put a pixel's channels closer together than a row's pixels.
inline bool channels_last(const dims<4>& shape, const dims<4>& strides) {
  const int64_t pixel_stride = shape[3] > 1 ? strides[3] : strides[2];
  return shape[1] > 1 && strides[1] != 0 && std::abs(strides[1]) < std::abs(pixel_stride);
}

}  // namespace strida::detail::STRIDA_CPU
