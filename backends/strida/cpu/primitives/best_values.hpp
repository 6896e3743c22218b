#pragma once

#include <algorithm>
#include <cstdint>
#include <strida/cpu/config.hpp>
#include <strida/ops/ranking/order.hpp>

namespace strida::detail::STRIDA_CPU {

/// The k best of the values that it is offered. A few are kept in order. More are collected, and
/// culled whenever there are twice too many.
template <class T>
class best_values {
 public:
  /// The key, and under it the place.
  using entry = std::conditional_t<sizeof(T) == 4, std::uint64_t, __uint128_t>;

  static int64_t room_for(int64_t k) { return 2 * k; }
  static int32_t place_of(entry ranked) { return static_cast<int32_t>(ranked); }

  best_values(entry* memory, int64_t k) : entries_(memory), k_(k) {}

  bool has_limit() const { return limit_ != ~entry{}; }
  /// The place of a value that k others are no worse than.
  int32_t limit() const { return place_of(limit_); }
  order_key_t<T> limit_key() const { return static_cast<order_key_t<T>>(limit_ >> 32U); }

  void offer(order_key_t<T> key, int64_t place) {
    const entry ranked = entry{key} << 32U | static_cast<entry>(place);
    if (ranked >= limit_) return;
    if (k_ > most_in_order) {
      entries_[size_++] = ranked;
      if (size_ == room_for(k_)) cull();
      return;
    }
    int64_t slot = size_ < k_ ? size_++ : k_ - 1;
    for (; slot > 0 && entries_[slot - 1] > ranked; --slot) entries_[slot] = entries_[slot - 1];
    entries_[slot] = ranked;
    if (size_ == k_) limit_ = entries_[k_ - 1];
  }

  /// Best first. Returns how many there are.
  int64_t write(int32_t* places) {
    if (size_ > k_) cull();
    if (k_ > most_in_order) std::sort(entries_, entries_ + size_);
    std::transform(entries_, entries_ + size_, places, place_of);
    return size_;
  }

  /// The key of what `write` has put at `place`.
  order_key_t<T> written_key(int64_t place) const {
    return static_cast<order_key_t<T>>(entries_[place] >> 32U);
  }

 private:
  static constexpr int64_t most_in_order = 24;

  void cull() {
    std::nth_element(entries_, entries_ + k_ - 1, entries_ + size_);
    limit_ = entries_[k_ - 1];
    size_ = k_;
  }

  entry* entries_;
  int64_t k_;
  int64_t size_ = 0;
  entry limit_ = ~entry{};
};

}  // namespace strida::detail::STRIDA_CPU
