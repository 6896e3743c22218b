#pragma once

// The emulator's matrix unit. It takes half and TF32, and copies ahead for the same two, so the
// other types run as they do on a GPU that has neither.

#include <cstdint>
#include <strida/gpu/primitives/matrix_tile/shape.hpp>

#include "runtime.hpp"

template <>
struct strida::detail::gpu::matrix_unit<emulator::runtime> {
  template <class T>
  static constexpr bool takes = one_of<T, half, float>;
  template <class T>
  static constexpr bool copies_ahead = takes<T>;

  template <class Packet>
  static void start_copy(Packet* to, const Packet* from) {
    const Packet guarded = *to = *from;  // where the sanitizer sees both addresses
    emulator::start_copy(to, &guarded);
  }
  static void commit_copies() { emulator::commit_copies(); }
  template <int Pending>
  static void wait_for_copies() {
    emulator::wait_for_copies(Pending);
  }

  template <bool RowsOuter, bool ColumnsOuter, class T, int Rows, int Columns>
  static void add_products(float (&sums)[Rows][Columns][fragment_share],
                           const operand_fragments<T>& a, const operand_fragments<T>& b,
                           int columns, int lane) {
    check_warp();
    for (int r = 0; r < Rows; ++r) {
      for (int c = 0; c < Columns && c < columns; ++c)
        add_fragment(sums[r][c], a[r], RowsOuter, b[c], ColumnsOuter, lane);
    }
  }

  template <class T>
  static void store(float* to, const float (&sums)[fragment_share], bool transposed, int lane) {
    check_warp();
    check_aligned(to);
    for (int i = 0; i < fragment_share; ++i) {
      const int row = row_of(lane, i), column = lane % 16;
      to[transposed ? column * 16 + row : row * 16 + column] = sums[i];
    }
  }

 private:
  /// No kernel may rely on which sums a lane has.
  static int row_of(int lane, int i) { return 2 * i + lane / 16; }

  static float operand(half value) { return value; }
  /// TF32 has 10 bits of fraction, and rounds ties away from zero.
  static float operand(float value) {
    return value != value ? value
                          : bit_cast<float>((bit_cast<std::uint32_t>(value) + 0x1000U) & ~0x1fffU);
  }

  template <class T>
  [[gnu::noinline]] static void add_fragment(float (&sums)[fragment_share], const T* a,
                                             bool a_outer, const T* b, bool b_outer, int lane) {
    check_aligned(a);
    check_aligned(b);
    const auto at = [](bool outer, int side, int term) {
      return outer ? term * 16 + side : side * slice_terms<T> + term;
    };
    for (int k = 0; k < slice_terms<T>; ++k) {
      const float right = operand(b[at(b_outer, lane % 16, k)]);
      for (int i = 0; i < fragment_share; ++i)
        sums[i] += operand(a[at(a_outer, row_of(lane, i), k)]) * right;
    }
  }

  // What CUDA asks.
  static void check_warp() {
    if (emulator::warp_size() == 32) emulator::ballot(true);
  }
  static void check_aligned(const void* first) {
    if (reinterpret_cast<std::uintptr_t>(first) % 32 != 0)
      fail("matrix_unit", "fragment", "an aligned one", "a misaligned address");
  }
};
