#pragma once

#include <algorithm>
#include <strida/cpu/primitives/matrix_tile.hpp>
#include <strida/ops/sparse/sparse_conv.hpp>

namespace strida::detail::STRIDA_CPU {

/// Sorts the pairs of a block of lists by tap, so that each tap is one matrix product. Blocks start
/// at multiples of `block_rows`.
class tap_pairs {
 public:
  tap_pairs(const team& crew, const tapped_rows& lists, int64_t taps, int64_t block_rows)
      : lists_(lists),
        taps_(taps),
        ends_(crew.scratch<int32_t>(taps + 1)),
        pairs_(crew.scratch<row_pair>(most_pairs(lists, block_rows))) {}

  /// Calls visit(tap, pairs, count) for the taps that lists [first, end) have, ascending. A pair is
  /// the member's row, and its list's counted from `first`, each times its pitch.
  template <class Visit>
  void for_each_tap(int worker, int64_t first, int64_t end, row_pair pitches,
                    const Visit& visit) const {
    sort(worker, first, end, pitches);
    const int32_t* const ends = ends_[worker];
    for (int64_t tap = 0, begin = 0; tap < taps_; begin = ends[tap++]) {
      if (ends[tap] > begin) visit(tap, pairs_[worker] + begin, ends[tap] - begin);
    }
  }

 private:
  static int64_t most_pairs(const tapped_rows& lists, int64_t block_rows) {
    int32_t most = 0;
    for (int64_t row = 0; row < lists.count; row += block_rows)
      most =
          std::max(most, lists.begin[std::min(row + block_rows, lists.count)] - lists.begin[row]);
    return most;
  }

  [[gnu::noinline]] void sort(int worker, int64_t first, int64_t end, row_pair pitches) const {
    const tapped_rows lists = lists_;
    int32_t* const cursors = ends_[worker];
    row_pair* const pairs = pairs_[worker];
    std::fill_n(cursors, taps_ + 1, 0);
    for (int64_t i = lists.begin[first], last = lists.begin[end]; i < last; ++i) {
      if (lists.members[i] < lists.sources) ++cursors[lists.taps[i] + 1];
    }
    std::partial_sum(cursors, cursors + taps_, cursors);
    for (int64_t row = first; row < end; ++row) {
      const int64_t own = (row - first) * pitches.second;
      for (int64_t i = lists.begin[row], last = lists.begin[row + 1]; i < last; ++i) {
        const int64_t member = lists.members[i];
        if (member < lists.sources) pairs[cursors[lists.taps[i]]++] = {member * pitches.first, own};
      }
    }
  }

  const tapped_rows& lists_;
  int64_t taps_;
  per_worker<int32_t> ends_;
  per_worker<row_pair> pairs_;
};

}  // namespace strida::detail::STRIDA_CPU
