#pragma once

// Weighted sums of packed pixels, each of which has its channels together. An operator lists its
// taps, and three kernels take them, a vector of channels at a time: the gather, its transpose the
// scatter, and the dot products that are the weights' gradient.
//
// No kernel tests a tap. For those outside an image, a schedule keeps one more pixel, which holds
// zeros if it is read, and is dropped if it is added to.
//
// Three loops stay apart from those kernels, which would be slower there: grid_sample of up to four
// channels and the roi aligners' lists of any length, each by a tenth, and the aligners' scalar
// loops over a few planes, by up to three times.

#include <algorithm>
#include <strida/cpu/engine/tiling.hpp>
#include <strida/cpu/simd/simd.hpp>

namespace strida::detail::STRIDA_CPU {

/// `Pixel` is a number, an offset or a pointer.
template <class R, class Pixel = int64_t>
struct weighted_tap {
  Pixel pixel;
  R weight;
};

/// The same number of taps for each point. The kernels take any type with `taps` and this call.
template <class R, int Taps, int Points, class Number = int32_t>
struct tap_table {
  static constexpr int taps = Taps;
  Number pixel[Taps][Points];
  R weight[Taps][Points];

  STRIDA_INLINE weighted_tap<R> operator()(int64_t point, int tap) const {
    return {pixel[tap][point], weight[tap][point]};
  }
};

/// What the last vector of a pixel's channels holds, if they do not fill it.
enum class last_vector {
  padded,    ///< the pixel's own padding
  spills,    ///< other channels, which only a gather's result may overwrite
  overlaps,  ///< the channels before it, since it is moved back to end with the pixel
};

/// Any number of taps, whose pixels are offsets.
template <class R>
struct tap_list {
  const weighted_tap<R>* first;
  const weighted_tap<R>* last;

  const weighted_tap<R>* begin() const { return first; }
  const weighted_tap<R>* end() const { return last; }
};

/// Sum number i takes each pair of one of `rows` and one of `cols[i]`: the sum of their offsets,
/// and the product of their weights. The sums lie `pitch` apart.
template <class R>
struct separable_taps {
  tap_list<R> rows;
  const tap_list<R>* cols;
  int64_t count;
  int64_t pitch;
  int64_t channels;
};

// Separate planes take scalar loops, since GCC makes slow code of vectors with one lane.

template <int Chains, class R>
STRIDA_INLINE void gather_chains(const R* planes, int64_t stride, const separable_taps<R>& job,
                                 R* sums) {
  for (int64_t i = 0; i < job.count; ++i, sums += job.pitch) {
    R sum[Chains] = {};
    for (const auto& row : job.rows) {
      for (const auto& col : job.cols[i]) {
        const R* const pixel = planes + row.pixel + col.pixel;
        const R weight = row.weight * col.weight;
        STRIDA_UNROLL
        for (int c = 0; c < Chains; ++c) sum[c] += weight * pixel[c * stride];
      }
    }
    STRIDA_UNROLL
    for (int c = 0; c < Chains; ++c) sums[c] += sum[c];
  }
}

/// As `separable_gather`, for channels that lie `stride` apart and are not padded.
template <class R>
[[gnu::noinline]] void gather_planes(const R* planes, int64_t stride, separable_taps<R> job,
                                     R* sums) {
  int64_t c = 0;
  for (; c + 4 <= job.channels; c += 4)
    gather_chains<4>(planes + c * stride, stride, job, sums + c);
  for (; c < job.channels; ++c) gather_chains<1>(planes + c * stride, stride, job, sums + c);
}

/// As `separable_scatter`, for one channel.
template <class R>
[[gnu::noinline]] void scatter_to_plane(R* plane, separable_taps<R> job, const R* values) {
  for (int64_t i = 0; i < job.count; ++i, values += job.pitch) {
    for (const auto& row : job.rows) {
      const R value = row.weight * *values;
      for (const auto& col : job.cols[i]) plane[row.pixel + col.pixel] += col.weight * value;
    }
  }
}

}  // namespace strida::detail::STRIDA_CPU

#define STRIDA_CPU_KERNELS "strida/cpu/primitives/weighted_gather.inl"
#define STRIDA_CPU_WITH_AVX512
#include <strida/cpu/simd/each_set.inl>
