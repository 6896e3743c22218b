#pragma once

// Radix selection. A block finds the k-th best key of one part of a line, a byte at a time, and
// keeps the values up to it.

#include <algorithm>
#include <strida/gpu/engine/runs.hpp>
#include <strida/gpu/kernels/ranking/topk/candidates.hpp>
#include <strida/gpu/primitives/block_scan.hpp>

namespace strida::detail::gpu {

template <class Gpu, class T>
struct select_best_kernel {
  using key = order_key_t<T>;
  static constexpr bool cooperative = true;
  static constexpr int threads = 256;  // one for each value of a byte

  struct shared {
    int32_t counts[threads];
    block_scan<Gpu, threads> scan;
    int32_t byte, better, equal;  // the bin that holds the k-th
  };

  candidates<T> from;
  int64_t parts;
  int32_t k;
  T* values;  // (line, part, k), as are the places
  int32_t* places;

  STRIDA_KERNEL void operator()(int64_t block, int thread, shared& memory) const {
    const int64_t line = block / parts, part = block % parts;
    const span own{line, from.length * part / parts, from.length * (part + 1) / parts};
    keep(own, bound_of(own, thread, memory), block * k, thread, memory);
  }

 private:
  struct span {
    int64_t line, first, end;
  };

  /// Of the keys that have `prefix` in their `known` bits, the first `equal` are kept, as are all
  /// the lesser keys.
  struct bound {
    key prefix, known;
    int32_t equal;
  };

  STRIDA_KERNEL bound bound_of(const span& own, int thread, shared& memory) const {
    bound found{0, 0, k};
    for (int shift = 8 * sizeof(key) - 8; shift >= 0; shift -= 8) {
      memory.counts[thread] = 0;
      Gpu::barrier();
      for (int64_t i = own.first + thread; i < own.end; i += threads) {
        const key met = from.key(own.line, i);
        if ((met & found.known) == found.prefix)
          Gpu::atomic_add(&memory.counts[met >> shift & 255U], 1);
      }
      Gpu::barrier();
      const int32_t count = memory.counts[thread], better = memory.scan(thread, count).earlier;
      if (better < found.equal && found.equal <= better + count) {
        memory.byte = thread;
        memory.better = better;
        memory.equal = count;
      }
      Gpu::barrier();
      found = {found.prefix | static_cast<key>(memory.byte) << shift,
               found.known | key{255} << shift, found.equal - memory.better};
      if (found.equal == memory.equal) break;
    }
    return found;
  }

  STRIDA_KERNEL void keep(const span& own, const bound& last, int64_t first_slot, int thread,
                          shared& memory) const {
    constexpr int run = 8;
    int32_t better = 0, equal = 0;  // in the earlier rounds
    for (int64_t start = own.first; start < own.end; start += int64_t{threads} * run) {
      const int64_t first = start + int64_t{thread} * run;
      std::uint32_t betters = 0, equals = 0;
      STRIDA_UNROLL
      for (int i = 0; i < run; ++i) {
        if (first + i >= own.end) break;
        const key met = from.key(own.line, first + i) & last.known;
        betters |= met < last.prefix ? 1U << i : 0;
        equals |= met == last.prefix ? 1U << i : 0;
      }
      // One scan takes both counts.
      const auto sums = memory.scan(thread, count_bits(betters) | count_bits(equals) << 16);
      int32_t ties = equal + (sums.earlier >> 16);
      int64_t slot =
          first_slot + better + (sums.earlier & 0xffff) + formula::lesser(ties, last.equal);
      for (std::uint32_t left = betters | equals; left != 0; left &= left - 1) {
        const int i = lowest_bit(left);
        if ((equals >> i & 1U) != 0 && ties++ >= last.equal) continue;
        values[slot] = from.values[own.line * from.length + first + i];
        places[slot++] = from.place(own.line, first + i);
      }
      better += sums.total & 0xffff;
      equal += sums.total >> 16;
    }
  }
};

/// Shorter lines that still hold the `k` best, while that is less work than sorting them.
template <class Gpu, class T>
candidates<T> selected(context<Gpu>& ctx, candidates<T> from, int64_t k) {
  constexpr int64_t most_wanted = 8192;  // as one block must read several times as many
  while (k <= most_wanted && from.length > std::max<int64_t>(2 * k, 512)) {
    const int64_t parts = std::clamp<int64_t>(from.length / std::max<int64_t>(8192, 4 * k), 1,
                                              ceil_div(8 * Gpu::multiprocessors, from.lines));
    T* const values = ctx.memory.template take<T>(from.lines * parts * k);
    auto* const places = ctx.memory.template take<int32_t>(from.lines * parts * k);
    ctx.launch(from.lines * parts,
               select_best_kernel<Gpu, T>{from, parts, static_cast<int32_t>(k), values, places});
    from = {from.op, values, from.lines, parts * k, places};
  }
  return from;
}

}  // namespace strida::detail::gpu
