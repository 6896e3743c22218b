#pragma once

// What the schedules and each instruction set's kernels share.

#include <algorithm>
#include <strida/cpu/engine/lookahead.hpp>
#include <strida/cpu/kernels/sampling/grid_sample/interface.hpp>
#include <strida/cpu/kernels/sampling/grid_sample/plan.hpp>

namespace strida::detail::STRIDA_CPU {

/// Marks a point that has a tap outside the image, or taps that padding has moved.
inline constexpr int32_t irregular = lowest<int32_t>;

/// Some channels of one image.
template <class T>
struct image_planes {
  const T* data;
  int32_t stride[2];  // x, then y
  int32_t length[2];
  int64_t channels;
  int64_t channel_stride;
  int64_t last_readable;  // the highest offset at which a whole granule of channels may be loaded
  bool uncached;          // too large for the cache
  const T* zeros;         // a pixel's worth, for the taps outside the image

  int64_t offset(int64_t x, int64_t y) const { return x * stride[0] + y * stride[1]; }
};

/// What the table's `corner` offsets refer to.
struct corner_layout {
  int32_t stride[2];
  int32_t last_corner;
};

template <class T>
corner_layout corners_in(const image_planes<T>& image, int taps) {
  const int64_t span =
      int64_t{taps - 1} * (std::max(image.stride[0], 0) + std::max(image.stride[1], 0));
  const int64_t last = std::clamp<int64_t>(image.last_readable - span, irregular, highest<int32_t>);
  return {{image.stride[0], image.stride[1]}, static_cast<int32_t>(last)};
}

/// Interleaved sums for rows [first_row, first_row + rows). One more pixel takes the other taps.
template <class R>
struct gradient_band {
  R* sums;
  int32_t first_row;
  int32_t rows;
  int32_t width;
  int32_t pitch;  // of a pixel: the channels, rounded up to whole vectors
  int64_t channels;

  int32_t size() const { return (rows * width + 1) * pitch; }
};

/// The layout of a chunk's table of taps is the kernels' own.
template <class R>
struct tap_listing {
  int taps;       ///< along an axis
  int64_t lanes;  ///< points in a group
  int64_t table_bytes;
  void (*fill)(const grid_sample_op<R>& op, const corner_layout& where, const R* pairs,
               int64_t count, void* table);
};

// The kernels across points are null, except for bicubic sampling.

template <class T, class R>
struct sample_passes {
  tap_listing<R> listing;
  void (*across_channels)(const image_planes<T>& image, const void* table, int64_t count, R* out,
                          lookahead& next);
  void (*across_points)(image_planes<T> image, const void* table, int64_t count, R* out,
                        int64_t pitch, lookahead next, lookahead destination);
};

template <class T, class R>
struct grid_gradient_passes {
  tap_listing<R> listing;
  void (*across_channels)(const image_planes<T>& image, const void* table, int64_t count,
                          const R* upstream, R* sums, lookahead& next);
  void (*across_points)(image_planes<T> image, const void* table, int64_t count, const R* upstream,
                        int64_t pitch, R* sums, lookahead next);
};

template <class R>
struct scatter_passes {
  tap_listing<R> listing;
  row_span (*rows_touched)(const grid_sample_op<R>& op, const R* pairs, int64_t count);
  void (*scatter)(const gradient_band<R>& band, const void* table, int64_t count, const R* upstream,
                  lookahead next, lookahead next_grid);
};

}  // namespace strida::detail::STRIDA_CPU
