#pragma once

// Ranges of flags are counted, which gives each its place in the result. A range then lists its set
// flags eight at a time, with no branch, and moves what they select.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <strida/cpu/kernels/scans/selections/interface.hpp>
#include <strida/cpu/primitives/sort.hpp>

namespace strida::detail::STRIDA_CPU {

template <class Flag>
class flag_lists {
  using word = std::uint64_t;
  static constexpr word each_byte = 0x0101010101010101;

 public:
  /// As many flags as a byte can number.
  static constexpr int64_t run = 256;

  static int64_t count(const Flag* flags, int64_t length) {
    int64_t total = 0;
    // No byte of a sum of 16 words, nor the sum of those bytes, passes 128.
    for (; length >= 128; length -= 128, flags += 128) {
      word sums = 0;
      STRIDA_UNROLL
      for (int64_t i = 0; i < 128; i += 8) sums += word_at(flags + i);
      total += static_cast<int64_t>(sums * each_byte >> 56U);
    }
    return total + std::count(flags, flags + length, true);
  }

  /// Calls use(a run's first flag, the numbers within it of those that are set, how many they are,
  /// how many came before), for the first `room` that are set. Returns how many those are.
  template <class Use>
  static int64_t for_each_run(context& ctx, const view<const Flag, 1>& mask, int64_t room,
                              const Use& use) {
    const workspace::scope scope(ctx.memory);
    const output_slots slots(ctx, mask.size(), [&](int64_t begin, int64_t end) {
      return count(mask.data() + begin, end - begin);
    });
    slots.fill([&](int64_t begin, int64_t end, int64_t slot) {
      std::uint8_t numbers[run + sizeof(word)];
      for (; begin < end && slot < room; begin += run) {
        const int64_t found = list(mask.data() + begin, std::min(run, end - begin), numbers);
        use(begin, numbers, std::min(found, room - slot), slot);
        slot += found;
      }
    });
    return std::min(slots.total(), room);
  }

 private:
  /// For each byte, the numbers of its set bits, a byte to each.
  struct bit_numbers {
    word of[256] = {};

    constexpr bit_numbers() {
      for (unsigned bits = 1; bits < 256; ++bits)
        of[bits] = of[bits & (bits - 1)] << 8U | __builtin_ctz(bits);
    }
  };

  static word word_at(const Flag* flags) {
    word eight = 0;
    std::memcpy(&eight, flags, sizeof eight);
    return eight;
  }

  static int64_t list(const Flag* flags, int64_t length, std::uint8_t* numbers) {
    static constexpr bit_numbers table;
    int64_t found = 0, i = 0;
    for (word first = 0; i + 8 <= length; i += 8, first += 8 * each_byte) {
      const word eight = word_at(flags + i);
      // The product has a bit for each flag in its top byte.
      const word listed = table.of[eight * 0x0102040810204080 >> 56U] + first;
      std::memcpy(numbers + found, &listed, sizeof listed);
      found += static_cast<int64_t>(eight * each_byte >> 56U);
    }
    for (; i < length; found += flags[i++] ? 1 : 0) numbers[found] = static_cast<std::uint8_t>(i);
    return found;
  }
};

/// A length that is known saves a call for each row. With 0, it is `bytes`.
template <int64_t Bytes>
void move_listed(std::byte* to, const std::byte* from, const std::uint8_t* numbers, int64_t count,
                 int64_t bytes) {
  if constexpr (Bytes > 0) bytes = Bytes;
  int64_t i = 0;
  for (; i + 4 <= count; i += 4) {
    STRIDA_UNROLL
    for (int64_t row = 0; row < 4; ++row)
      std::memcpy(to + (i + row) * bytes, from + numbers[i + row] * bytes, bytes);
  }
  for (; i < count; ++i) std::memcpy(to + i * bytes, from + numbers[i] * bytes, bytes);
}

template <class Flag>
int64_t selection_kernels<Flag>::count(context& ctx, const flags& mask) {
  const workspace::scope scope(ctx.memory);
  return output_slots(ctx, mask.size(),
                      [&](int64_t begin, int64_t end) {
                        return flag_lists<Flag>::count(mask.data() + begin, end - begin);
                      })
      .total();
}

template <class Flag>
void selection_kernels<Flag>::list(context& ctx, const flags& mask, const int64_t* shape,
                                   const view<int64_t, 2>& out) {
  const int64_t rank = out.extent(1);
  const int64_t length = shape[rank - 1];
  const auto write = [&, rank, length](int64_t first, const std::uint8_t* numbers, int64_t count,
                                       int64_t slot) {
    int64_t* to = &out(slot, 0);
    if (rank == 1) {
      for (int64_t i = 0; i < count; ++i) to[i] = first + numbers[i];
      return;
    }
    // Only a flag that is the first of its line takes divisions.
    for (int64_t i = 0; i < count;) {
      int64_t line[max_rank];
      int64_t rest = (first + numbers[i]) / length;
      const int64_t start = first - rest * length;
      for (int64_t axis = rank - 2; axis > 0; rest /= shape[axis--])
        line[axis] = rest % shape[axis];
      for (; i < count && start + numbers[i] < length; ++i, to += rank) {
        to[0] = rest;
        for (int64_t axis = 1; axis < rank - 1; ++axis) to[axis] = line[axis];
        to[rank - 1] = start + numbers[i];
      }
    }
  };
  const int64_t found = flag_lists<Flag>::for_each_run(ctx, mask, out.extent(0), write);
  std::fill(out.data() + found * rank, out.data() + out.size(), -1);
}

template <class Flag>
void selection_kernels<Flag>::move_rows(context& ctx, const flags& mask, const std::byte* rows,
                                        const view<std::byte, 2>& out) {
  const int64_t bytes = out.extent(1);
  const auto move = bytes == 1    ? move_listed<1>
                    : bytes == 2  ? move_listed<2>
                    : bytes == 3  ? move_listed<3>
                    : bytes == 4  ? move_listed<4>
                    : bytes == 8  ? move_listed<8>
                    : bytes == 12 ? move_listed<12>
                    : bytes == 16 ? move_listed<16>
                                  : move_listed<0>;
  const auto write = [&](int64_t first, const std::uint8_t* numbers, int64_t count, int64_t slot) {
    move(&out(slot, 0), rows + first * bytes, numbers, count, bytes);
  };
  const int64_t found = flag_lists<Flag>::for_each_run(ctx, mask, out.extent(0), write);
  std::fill(out.data() + found * bytes, out.data() + out.size(), std::byte{});
}

}  // namespace strida::detail::STRIDA_CPU
