#pragma once

// The points of a grid, a chunk at a time. A chunk is a part of one image's, or those of several.

#include <algorithm>
#include <strida/cpu/engine/lookahead.hpp>
#include <strida/cpu/kernels/sampling/grid_sample/planar/interface.hpp>

namespace strida::detail::STRIDA_CPU {

inline constexpr int64_t chunk_points = 512;
/// Rows a power of two apart would share the cache's sets.
inline constexpr int64_t chunk_pitch = chunk_points + 16;

/// Each point reads a block of two pixels along each axis, which is moved inside the image where it
/// would cross an edge. Every load is then valid, and those that are no tap are masked.
template <class R, int D>
struct point_table {
  alignas(cache_line) int32_t corner[chunk_pitch];  ///< the block's offset
  R weight[D][2][chunk_pitch];                      ///< negative where the pixel is no tap
  R derivative[D][chunk_pitch];  ///< of the second weight; the first has its opposite
  R coordinates[D][chunk_pitch];
};

/// The pixels that the points may touch: a whole image, or a slab of it along its outermost axis.
template <int D>
struct pixel_frame {
  int32_t length[D];
  int32_t step[D];  ///< to the next pixel, or 0 if there is only one
  int32_t slab_start = 0;

  pixel_frame(const dims<D + 2>& shape, const dims<D + 2>& strides) {
    for (int axis = 0; axis < D; ++axis) {
      length[axis] = static_cast<int32_t>(shape[D + 1 - axis]);
      step[axis] = length[axis] > 1 ? static_cast<int32_t>(strides[D + 1 - axis]) : 0;
    }
  }

  /// From a block's corner to the pixel whose bits, from x on, are `tap`.
  int64_t offset(int tap) const {
    int64_t sum = 0;
    for (int axis = 0; axis < D; ++axis) sum += (tap >> axis & 1) != 0 ? step[axis] : 0;
    return sum;
  }
};

template <class R, int D>
struct chunk_listing {
  planar_rule<R, D> rule;
  pixel_frame<D> frame;
  const R* pairs;               ///< of (x, y), if the coordinates are not in the table
  const int32_t* image_offset;  ///< by point
  int64_t count;
  bool with_derivatives;
  bool skips_outside;  ///< of a vector of points that all miss the slab, only the last weights are
                       ///< set
};

template <class R, int D>
struct chunk_reading {
  const point_table<R, D>& table;
  int64_t count;
  pixel_frame<D> frame;
  bool sparse;  ///< whether the points are so few that most of them miss the cache
};

/// Whether `count` elements from `origin` on, and then the rest of the widest vectors, lie in an
/// array that has no gaps.
template <class R, int Rank>
bool may_read_whole_vectors(const source<R, Rank>& array, const dims<Rank>& origin, int64_t count,
                            int64_t vector) {
  return count % vector == 0 ||
         (is_row_major(view<const R, Rank>({}, array.memory, array.shape, array.strides)) &&
          dot(origin, array.strides) + round_up(count, vector) <= product(array.shape));
}

template <class R, int D>
class point_chunks {
 public:
  static constexpr int rank = D + 2;
  using lister = void (*)(const chunk_listing<R, D>&, point_table<R, D>&, lookahead);

  /// A chunk has at most `most_images` images, which lie `image_stride` apart.
  point_chunks(context& ctx, lister list_points, planar_rule<R, D> rule,
               const source<R, rank>& grid, int64_t most_images, int64_t image_stride)
      : list_(list_points),
        rule_(rule),
        grid_(grid),
        chunks_(choose_chunks(grid.shape,
                              std::min(most_images, (1 << 30) / (std::abs(image_stride) + 1)))),
        image_offset_(ctx.memory.take<int32_t>(chunk_pitch)) {
    std::fill_n(image_offset_, chunk_pitch, 0);
    const int64_t each = product(chunks_.tile()) / images() / D;
    for (int64_t n = 1; n < images(); ++n)
      std::fill_n(image_offset_ + n * each, each, static_cast<int32_t>(n * image_stride));
  }

  int64_t images() const { return chunks_.tile()[0]; }
  int64_t groups() const { return chunks_.count(0); }  ///< of images
  int64_t per_group() const { return chunks_.count() / groups(); }

  /// A box of the grid.
  box<rank> at(int64_t group, int64_t index) const { return chunks_[group * per_group() + index]; }

  /// Fills the table, and returns the number of points.
  int64_t list(const box<rank>& chunk, const pixel_frame<D>& frame, bool with_derivatives,
               bool skips_outside, point_table<R, D>& table) const {
    const int64_t count = product(chunk.shape) / D;
    const bool dense = grid_.strides[D + 1] == 1 && grid_.strides[D] == D;
    const bool in_place = D == 2 && grid_.lends(dense_view(table.coordinates[0], chunk.shape)) &&
                          may_read_whole_vectors(grid_, chunk.origin, 2 * count, 32);
    if (!in_place)
      grid_.fill(chunk.origin, planar_view(table.coordinates[0], chunk.shape, D + 1, chunk_pitch));
    const std::byte* const start = dense ? grid_.address(chunk.origin) : nullptr;
    const int64_t bytes = D * count * grid_.element_bytes();
    list_({rule_, frame, in_place ? grid_.memory + dot(chunk.origin, grid_.strides) : nullptr,
           image_offset_, count, with_derivatives, skips_outside},
          table,
          start != nullptr ? lookahead(start + bytes, 1, bytes, 0, ceil_div(count, 32))
                           : lookahead());
    return count;
  }

 private:
  static tiling<rank> choose_chunks(const dims<rank>& shape, int64_t most_images) {
    dims<rank> tile = tiling<rank>::of_size(shape, D * chunk_points).tile();
    tile[0] = std::min(tile[0], most_images);
    return {shape, tile};
  }

  lister list_;
  planar_rule<R, D> rule_;
  const source<R, rank>& grid_;
  tiling<rank> chunks_;
  int32_t* image_offset_;
};

}  // namespace strida::detail::STRIDA_CPU
