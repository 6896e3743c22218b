#pragma once

// Ranges of flags are packed into bits and counted, which gives each its place in the result. A
// range then lists its set flags, and moves what they select.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <strida/cpu/kernels/scans/selections/interface.hpp>
#include <strida/cpu/primitives/sort.hpp>
#include <strida/cpu/simd/simd.hpp>

namespace strida::detail::STRIDA_CPU {

/// For each byte, the numbers of its set bits.
template <class Number>
struct bit_table {
  Number of[256][8] = {};
  std::uint8_t count[256] = {};

  constexpr bit_table() {
    for (int bit = 0; bit < 8 * 256; ++bit) {
      if ((bit / 8 >> bit % 8 & 1) != 0)
        of[bit / 8][count[bit / 8]++] = static_cast<Number>(bit % 8);
    }
  }
};

template <class Number>
inline constexpr bit_table<Number> bit_numbers{};

}  // namespace strida::detail::STRIDA_CPU

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/scans/selections/flags.inl"
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

/// A flag's number within its range.
using flag_number = std::uint16_t;

/// Flags as words of bits, and the rows of the result that are theirs.
struct flag_range {
  int64_t first;
  int64_t length;
  const std::uint64_t* words;
  int64_t slot;
  int64_t set;
};

template <class Flag>
class packed_flags {
 public:
  packed_flags(context& ctx, const view<const Flag, 1>& mask)
      : ctx_(ctx),
        scope_(ctx.memory),
        words_(ctx.memory.take<std::uint64_t>(ceil_div(mask.size(), 64))),
        counts_(ctx.memory.take<int64_t>(ceil_div(mask.size(), output_slots::grain))),
        slots_(ctx, mask.size(), [&](int64_t begin, int64_t end) {
          const auto pack = kernel_for(ctx, baseline::pack_flags<Flag>, avx2::pack_flags<Flag>);
          return counts_[begin / output_slots::grain] =
                     pack(mask.data() + begin, end - begin, words_ + begin / 64);
        }) {}

  int64_t total() const { return slots_.total(); }

  /// Calls use(range) for each that has a row among the first `room`.
  template <class Use>
  void for_each_range(int64_t room, const Use& use) const {
    slots_.fill([&](int64_t begin, int64_t end, int64_t slot) {
      const int64_t set = std::min(counts_[begin / output_slots::grain], room - slot);
      if (set > 0) use(flag_range{begin, end - begin, words_ + begin / 64, slot, set});
    });
  }

  /// Calls use(the numbers of the range's set flags).
  template <class Use>
  void with_numbers(const flag_range& range, const Use& use) const {
    flag_number numbers[output_slots::grain + 8];
    kernel_for(ctx_, baseline::list_bits<flag_number>, avx2::list_bits<flag_number>)(
        range.words, ceil_div(range.length, 64), range.set, numbers);
    use(numbers);
  }

 private:
  context& ctx_;
  workspace::scope scope_;
  std::uint64_t* words_;
  int64_t* counts_;
  output_slots slots_;
};

/// What form(size) gives for a size among those `Known`, and for any other, form(0).
template <int... Known, class Form>
auto form_for(int64_t size, const Form& form) {
  auto chosen = form(std::integral_constant<int, 0>{});
  ((chosen = size == Known ? form(std::integral_constant<int, Known>{}) : chosen), ...);
  return chosen;
}

/// Whether a result's rows are single granules, and so many that they go past the cache.
template <class T>
bool streams_rows(const view<T, 2>& out) {
  return bytes_of<T>(out.extent(1)) == 16 && 16 * out.extent(0) >= streaming_bytes &&
         reinterpret_cast<std::uintptr_t>(out.data()) % 16 == 0;
}

/// A length that is known saves a call for each row. With 0, it is `bytes`.
template <int64_t Bytes>
void move_listed(std::byte* to, const std::byte* from, const flag_number* numbers, int64_t count,
                 int64_t bytes, bool streams) {
  constexpr int64_t ahead = 2048;
  if constexpr (Bytes > 0) bytes = Bytes;
  int64_t i = 0;
  for (; Bytes == 16 && streams && i < count; ++i) {
    __builtin_prefetch(from + numbers[i] * bytes + ahead);
    baseline::stream_bits(to + i * bytes, baseline::load_bits<i64x2>(from + numbers[i] * bytes));
  }
  for (; i + 4 <= count; i += 4) {
    __builtin_prefetch(to + i * bytes + ahead);
    STRIDA_UNROLL
    for (int64_t row = 0; row < 4; ++row) {
      const std::byte* const source = from + numbers[i + row] * bytes;
      if (row == 0 || (Bytes >= 8 && row == 2)) __builtin_prefetch(source + ahead);
      std::memcpy(to + (i + row) * bytes, source, to_unsigned(bytes));
    }
  }
  for (; i < count; ++i) std::memcpy(to + i * bytes, from + numbers[i] * bytes, to_unsigned(bytes));
}

/// Only the first flag of each line takes divisions. With 0, the rank is `rank`.
template <int Rank>
void write_positions(int64_t* to, const flag_range& range, const flag_number* numbers,
                     const int64_t* shape, int64_t rank, bool streams) {
  if constexpr (Rank > 0) rank = Rank;
  const int64_t length = shape[rank - 1], count = range.set;
  for (int64_t i = 0; i < count;) {
    int64_t line[max_rank] = {};
    int64_t rest = (range.first + numbers[i]) / length;
    const int64_t start = range.first - rest * length;
    for (int64_t axis = rank - 2; axis >= 0; rest /= shape[axis--]) line[axis] = rest % shape[axis];
    for (; Rank == 2 && streams && i < count && start + numbers[i] < length; ++i, to += rank)
      baseline::stream_bits(to, i64x2{line[0], start + numbers[i]});
    for (; i < count && start + numbers[i] < length; ++i, to += rank) {
      __builtin_prefetch(to + 256);
      STRIDA_UNROLL
      for (int64_t axis = 0; axis < rank - 1; ++axis) to[axis] = line[axis];
      to[rank - 1] = start + numbers[i];
    }
  }
}

template <class Flag>
int64_t selection_kernels<Flag>::count(context& ctx, const flags& mask) {
  return packed_flags<Flag>(ctx, mask).total();
}

template <class Flag>
void selection_kernels<Flag>::list(context& ctx, const flags& mask, const int64_t* shape,
                                   const view<int64_t, 2>& out) {
  const int64_t rank = out.extent(1);
  const auto write =
      form_for<1, 2, 3>(rank, [](auto known) { return write_positions<decltype(known)::value>; });
  const packed_flags<Flag> packed(ctx, mask);
  packed.for_each_range(out.extent(0), [&](const flag_range& range) {
    packed.with_numbers(range, [&](const flag_number* numbers) {
      write(&out(range.slot, 0), range, numbers, shape, rank, streams_rows(out));
    });
  });
  std::fill(out.data() + std::min(packed.total(), out.extent(0)) * rank, out.data() + out.size(),
            -1);
}

template <class Flag>
void selection_kernels<Flag>::move_rows(context& ctx, const flags& mask, const std::byte* rows,
                                        const view<std::byte, 2>& out) {
  struct word_row {
    std::byte bytes[4];
  };
  const int64_t bytes = out.extent(1);
  const auto move = form_for<1, 2, 3, 4, 8, 12, 16>(
      bytes, [](auto known) { return move_listed<decltype(known)::value>; });
  const auto move_words =
      kernel_for(ctx, baseline::move_words<word_row>, avx2::move_words<word_row>);
  const packed_flags<Flag> packed(ctx, mask);
  packed.for_each_range(out.extent(0), [&](flag_range range) {
    if (bytes == sizeof(word_row) && range.set > range.length / 8) {
      auto* const start = reinterpret_cast<word_row*>(&out(range.slot, 0));
      word_row* end = start;
      const int64_t done =
          move_words(range.words, range.length / 64,
                     reinterpret_cast<const word_row*>(rows) + range.first, range.set, end);
      range = {range.first + 64 * done, range.length - 64 * done, range.words + done,
               range.slot + (end - start), range.set - (end - start)};
    }
    packed.with_numbers(range, [&](const flag_number* numbers) {
      move(out.data() + range.slot * bytes, rows + range.first * bytes, numbers, range.set, bytes,
           streams_rows(out));
    });
  });
  std::fill(out.data() + std::min(packed.total(), out.extent(0)) * bytes, out.data() + out.size(),
            std::byte{});
}

}  // namespace strida::detail::STRIDA_CPU
