#pragma once

#include <algorithm>
#include <strida/cpu/engine/threads.hpp>
#include <strida/cpu/primitives/buckets.hpp>
#include <utility>

namespace strida::detail::STRIDA_CPU {

/// More buckets would overflow the cache with partly written lines.
inline constexpr int most_digit_bits = 11;

/// The width of the digits in which `count` keys of at least one bit are sorted.
inline int digit_bits_for(int64_t count, int bits) {
  return static_cast<int>(even_part(bits, count < 4096 ? 8 : most_digit_bits));
}

/// Sorts stably by the low `bits` of each item's `key`, within one task. Returns whichever array
/// holds the result.
template <class Item>
Item* radix_sort(Item* items, Item* spare, int64_t count, int bits) {
  if (count < 2 || bits == 0) return items;
  const int digit_bits = digit_bits_for(count, bits);
  const int64_t buckets = int64_t{1} << digit_bits;
  int32_t cursors[1 << most_digit_bits];
  for (int shift = 0; shift < bits; shift += digit_bits, std::swap(items, spare)) {
    const auto digit = [=](int64_t i) {
      return static_cast<int64_t>(items[i].key >> shift) & (buckets - 1);
    };
    std::fill_n(cursors, buckets, 0);
    count_buckets(0, count, cursors, digit);
    for (int32_t bucket = 0, next = 0; bucket < buckets; ++bucket)
      next += std::exchange(cursors[bucket], next);
    deal_out(0, count, cursors, digit, [=](int64_t i, int64_t slot) { spare[slot] = items[i]; });
  }
  return items;
}

/// The same on every thread.
template <class Item>
Item* radix_sort(context& ctx, Item* items, Item* spare, int64_t count, int bits) {
  if (count < 2 || bits == 0) return items;
  const int digit_bits = digit_bits_for(count, bits);
  const int64_t buckets = int64_t{1} << digit_bits;
  const int64_t grain = ceil_div(count, team::size_for(ctx, count, count));
  const int64_t parts = ceil_div(count, grain);
  const workspace::scope scope(ctx.memory);
  auto* const cursors = ctx.memory.take<int32_t>(parts * buckets);
  for (int shift = 0; shift < bits; shift += digit_bits) {
    const auto digit = [=](int64_t i) {
      return static_cast<int64_t>(items[i].key >> shift) & (buckets - 1);
    };
    for_each_range(ctx, count, grain, 1, [&, digit](int64_t begin, int64_t end) {
      int32_t* const counts = cursors + begin / grain * buckets;
      std::fill_n(counts, buckets, 0);
      count_buckets(begin, end, counts, digit);
    });
    int32_t next = 0;
    for (int64_t bucket = 0; bucket < buckets; ++bucket) {
      for (int64_t part = 0; part < parts; ++part)
        next += std::exchange(cursors[part * buckets + bucket], next);
    }
    for_each_range(ctx, count, grain, 1, [&, digit, items, spare](int64_t begin, int64_t end) {
      deal_out(begin, end, cursors + begin / grain * buckets, digit,
               [=](int64_t i, int64_t slot) { spare[slot] = items[i]; });
    });
    std::swap(items, spare);
  }
  return items;
}

/// Numbers the results of a loop in which each item gives a varying number of them.
class output_slots {
 public:
  static constexpr int64_t grain = 4096;

  /// count_in(begin, end) is the number of results of a range of items.
  template <class Count>
  output_slots(context& ctx, int64_t items, const Count& count_in)
      : ctx_(ctx), items_(items), first_(ctx.memory.take<int64_t>(ceil_div(items, grain))) {
    for_each_range(ctx, items, grain, 4, [&](int64_t begin, int64_t end) {
      first_[begin / grain] = count_in(begin, end);
    });
    for (int64_t part = 0; part < ceil_div(items, grain); ++part)
      total_ += std::exchange(first_[part], total_);
  }

  int64_t total() const { return total_; }

  /// Calls write(begin, end, number of the range's first result) for the same ranges.
  template <class Write>
  void fill(const Write& write) const {
    for_each_range(ctx_, items_, grain, 4,
                   [&](int64_t begin, int64_t end) { write(begin, end, first_[begin / grain]); });
  }

 private:
  context& ctx_;
  int64_t items_;
  int64_t* first_;
  int64_t total_ = 0;
};

}  // namespace strida::detail::STRIDA_CPU
