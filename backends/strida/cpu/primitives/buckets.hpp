#pragma once

// The loop of a counting sort.

#include <strida/core/dims.hpp>
#include <strida/cpu/config.hpp>

namespace strida::detail::STRIDA_CPU {

/// For each i in [first, end), in order, calls place(i, cursors[bucket_of(i)]++). The steps go by
/// groups, since a load that follows a store to an unknown address may have to wait for it. With
/// few buckets, that is three times as fast.
template <class Index, class Bucket, class Place>
STRIDA_INLINE void deal_out(int64_t first, int64_t end, Index* cursors, const Bucket& bucket_of,
                            const Place& place) {
  constexpr int group = 8;
  for (; first + group <= end; first += group) {
    int64_t at[group];
    STRIDA_UNROLL
    for (int i = 0; i < group; ++i) at[i] = bucket_of(first + i);
    STRIDA_UNROLL
    for (int i = 0; i < group; ++i) at[i] = cursors[at[i]]++;
    STRIDA_UNROLL
    for (int i = 0; i < group; ++i) place(first + i, at[i]);
  }
  for (; first < end; ++first) place(first, cursors[bucket_of(first)]++);
}

/// Adds 1 to counts[bucket_of(i)] for each i in [first, end).
template <class Index, class Bucket>
STRIDA_INLINE void count_buckets(int64_t first, int64_t end, Index* counts,
                                 const Bucket& bucket_of) {
  deal_out(first, end, counts, bucket_of, [](int64_t, int64_t) {});
}

}  // namespace strida::detail::STRIDA_CPU
