#pragma once

// Weighted sums over cells: the channels of one pixel, together in memory and padded to whole
// vectors. Operators with irregular taps list them here, and one set of kernels serves them all.

#include <algorithm>
#include <strida/cpu/simd/simd.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R>
struct cell_tap {
  int64_t offset;
  R weight;
};

template <class R>
struct tap_list {
  const cell_tap<R>* first;
  const cell_tap<R>* last;

  const cell_tap<R>* begin() const { return first; }
  const cell_tap<R>* end() const { return last; }
};

/// Sum number i takes each pair of one of `rows` and one of `cols[i]`: the sum of their offsets,
/// and the product of their weights. The sums lie `pitch` apart.
template <class R>
struct cell_sums {
  tap_list<R> rows;
  const tap_list<R>* cols;
  int64_t count;
  int64_t pitch;
  int64_t channels;
};

template <int Chains, class R>
STRIDA_INLINE void gather_chains(const R* planes, int64_t stride, const cell_sums<R>& job,
                                 R* sums) {
  for (int64_t i = 0; i < job.count; ++i, sums += job.pitch) {
    R sum[Chains] = {};
    for (const cell_tap<R>& row : job.rows) {
      for (const cell_tap<R>& col : job.cols[i]) {
        const R* const pixel = planes + row.offset + col.offset;
        const R weight = row.weight * col.weight;
        STRIDA_UNROLL
        for (int c = 0; c < Chains; ++c) sum[c] += weight * pixel[c * stride];
      }
    }
    STRIDA_UNROLL
    for (int c = 0; c < Chains; ++c) sums[c] += sum[c];
  }
}

/// As `gather_cells`, for channels that lie `stride` apart and are not padded.
template <class R>
[[gnu::noinline]] void gather_planes(const R* planes, int64_t stride, cell_sums<R> job, R* sums) {
  int64_t c = 0;
  for (; c + 4 <= job.channels; c += 4)
    gather_chains<4>(planes + c * stride, stride, job, sums + c);
  for (; c < job.channels; ++c) gather_chains<1>(planes + c * stride, stride, job, sums + c);
}

/// As `scatter_cells`, for one channel.
template <class R>
[[gnu::noinline]] void scatter_to_plane(R* plane, cell_sums<R> job, const R* values) {
  for (int64_t i = 0; i < job.count; ++i, values += job.pitch) {
    for (const cell_tap<R>& row : job.rows) {
      const R value = row.weight * *values;
      for (const cell_tap<R>& col : job.cols[i])
        plane[row.offset + col.offset] += col.weight * value;
    }
  }
}

}  // namespace strida::detail::STRIDA_CPU

#define STRIDA_CPU_KERNELS "strida/cpu/primitives/cells.inl"
#define STRIDA_CPU_WITH_AVX512
#include <strida/cpu/simd/each_set.inl>
