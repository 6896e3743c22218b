#pragma once

#include <algorithm>
#include <numeric>
#include <strida/cpu/primitives/matrix_tile.hpp>
#include <strida/ops/sparse/sparse_conv.hpp>

namespace strida::detail::STRIDA_CPU {

/// Sorts the pairs of a block of lists by tap, so that each tap is one matrix product. Blocks start
/// at multiples of `block_rows`.
class tap_pairs {
 public:
  tap_pairs(const team& crew, const index_lists<>& lists, int64_t sources, int64_t taps,
            int64_t block_rows)
      : lists_(lists),
        sources_(sources),
        taps_(taps),
        ends_(crew.scratch<int32_t>(taps + 1)),
        pairs_(crew.scratch<row_pair>(most_pairs(lists, block_rows))) {}

  /// Gives a worker the pairs of lists [first, end). A pair is the member's row, and its list's
  /// counted from `first`, each times its pitch.
  [[gnu::noinline]] void sort(int worker, int64_t first, int64_t end, row_pair pitches) const {
    const index_lists<> lists = lists_;
    const int64_t sources = sources_;
    int32_t* const cursors = ends_[worker];
    row_pair* const pairs = pairs_[worker];
    std::fill_n(cursors, taps_ + 1, 0);
    for (int64_t i = lists.first_slot(first), last = lists.first_slot(end); i < last; ++i) {
      if (lists.member(i) < sources) ++cursors[lists.tap(i) + 1];
    }
    std::partial_sum(cursors, cursors + taps_, cursors);
    for (int64_t row = first; row < end; ++row) {
      const int64_t own = (row - first) * pitches.second;
      for (int64_t i = lists.first_slot(row), last = lists.end_slot(row); i < last; ++i) {
        const int64_t member = lists.member(i);
        if (member < sources) pairs[cursors[lists.tap(i)]++] = {member * pitches.first, own};
      }
    }
  }

  /// Calls visit(tap, pairs, count) for the taps of the worker's pairs, ascending.
  template <class Visit>
  void for_each_tap(int worker, const Visit& visit) const {
    const int32_t* const ends = ends_[worker];
    for (int64_t tap = 0, begin = 0; tap < taps_; begin = ends[tap++]) {
      if (ends[tap] > begin) visit(tap, pairs_[worker] + begin, ends[tap] - begin);
    }
  }

 private:
  static int64_t most_pairs(const index_lists<>& lists, int64_t block_rows) {
    int32_t most = 0;
    for (int64_t row = 0; row < lists.count(); row += block_rows)
      most = std::max(most, lists.first_slot(std::min(row + block_rows, lists.count())) -
                                lists.first_slot(row));
    return most;
  }

  const index_lists<>& lists_;
  int64_t sources_;  // the rows that members name
  int64_t taps_;
  per_worker<int32_t> ends_;
  per_worker<row_pair> pairs_;
};

}  // namespace strida::detail::STRIDA_CPU
