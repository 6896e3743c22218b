#pragma once

// Chooses how grid_sample reads its input and divides its work. Nothing that changes a sum's order
// depends on the number of threads.

#include <algorithm>
#include <cstdlib>
#include <strida/cpu/engine/tiling.hpp>

namespace strida::detail::STRIDA_CPU {

inline constexpr int64_t max_chunk_points = 512;

enum class gather_method {
  across_points,    ///< any strides: a vector holds one channel of several points
  across_channels,  ///< channels are contiguous: a vector holds several channels of one point
  packed,           ///< the same, after a block of planes is interleaved in scratch memory
};

struct gather_plan {
  gather_method method;
  bool resident;  // whether the planes that a task reads stay in the cache
  int64_t channel_block;
  tiling<2> chunks;  // of the output's rows and columns

  gather_plan(const dims<4>& input, const dims<4>& strides, const dims<4>& out, int taps,
              int64_t element_bytes, int64_t real_bytes)
      : method(choose_method(input, strides, out[2] * out[3] * taps * taps, element_bytes)),
        resident(method == gather_method::packed ||
                 input[1] * input[2] * input[3] * element_bytes <= l2_tile_bytes / 2),
        channel_block(choose_block(input, element_bytes)),
        chunks(tiling<2>::of_size(
            {out[2], out[3]}, std::clamp<int64_t>(l1_tile_bytes / real_bytes / channel_block, 32,
                                                  max_chunk_points))) {}

  /// How many chunks one task takes, when `jobs` independent sets of chunks exist.
  int64_t chunks_per_task(int64_t jobs, int threads) const {
    if (!resident) return 8;
    // Every task fetches all its planes, so a set is split only to occupy idle threads.
    return ceil_div(chunks.count(), ceil_div(threads, jobs));
  }

  static gather_method choose_method(const dims<4>& input, const dims<4>& strides, int64_t reads,
                                     int64_t element_bytes) {
    constexpr int64_t max_packed_bytes = 4 << 20;
    const int64_t pixels = input[2] * input[3];
    if (input[1] < 3) return gather_method::across_points;
    if (strides[1] == 1) return gather_method::across_channels;
    // Transposing a few large planes, there and back, costs more than their gathers.
    if (input[1] <= 4 && pixels * input[1] * element_bytes > l2_tile_bytes)
      return gather_method::across_points;
    const bool is_small =
        pixels <= max_packed_bytes / (std::min<int64_t>(input[1], 8) * element_bytes);
    // A tap read from separate planes costs about as much as packing four pixels.
    return is_small && 4 * reads >= pixels ? gather_method::packed : gather_method::across_points;
  }

 private:
  int64_t choose_block(const dims<4>& input, int64_t element_bytes) const {
    int64_t block = method == gather_method::across_channels ? 512 : 8;
    if (method == gather_method::packed) {
      const int64_t fitting = l2_tile_bytes / (input[2] * input[3] * element_bytes);
      block = std::clamp<int64_t>(fitting / 8 * 8, 8, 32);
    }
    return std::min(block, input[1]);
  }
};

/// The rows of the input that a chunk of points touches.
struct row_span {
  int32_t first;
  int32_t last;
};

/// Backward sums the input's gradient in bands of rows that fit in the cache. A band visits every
/// chunk that touches it, so bands grow until the points are seen at most `max_visits` times over.
inline int64_t choose_band_rows(const row_span* spans, int64_t count, int64_t height,
                                int64_t row_bytes, int64_t max_visits) {
  int64_t touched = 0;
  for (int64_t i = 0; i < count; ++i) touched += std::max(spans[i].last - spans[i].first, 0);
  const int64_t least = ceil_div(touched, count * (max_visits - 1));
  const int64_t rows = std::max({least, l2_tile_bytes / row_bytes, int64_t{1}});
  return ceil_div(height, std::max<int64_t>(height / rows, 1));
}

}  // namespace strida::detail::STRIDA_CPU
