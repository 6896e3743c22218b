#pragma once

// The emulator's matrix operation. As on sm_75, it takes half alone, so both kinds of tile are run.

#include <cstdint>

#include "runtime.hpp"

template <>
struct strida::detail::gpu::matrix_unit<emulator::runtime> {
  template <class T>
  static constexpr bool takes = std::same_as<T, half>;

  /// Element i of a lane is number 32 i + lane of the 16 x 16. No kernel may rely on that.
  struct sums {
    float values[8];
  };

  static void clear(sums& each) { each = {}; }

  template <bool DepthOuter, int Most>
  static void add_products(sums (&to)[Most], int count, const half* a, const half* b, int pitch,
                           int lane) {
    check_matrix(a, pitch);
    check_matrix(b, pitch);
    const int side = DepthOuter ? 1 : pitch;
    const int term = DepthOuter ? pitch : 1;
    for (int group = 0; group < count; ++group) {
      for (int i = 0; i < 8; ++i) {
        const int row = (32 * i + lane) / 16;
        const int column = 16 * group + lane % 16;
        for (int k = 0; k < 16; ++k) {
          to[group].values[i] += static_cast<float>(a[row * side + k * term]) *
                                 static_cast<float>(b[column * side + k * term]);
        }
      }
    }
  }

  static void store(float* to, int pitch, const sums& each, int lane) {
    check_matrix(to, pitch);
    for (int i = 0; i < 8; ++i) to[(32 * i + lane) / 16 * pitch + lane % 16] = each.values[i];
  }

 private:
  /// What CUDA asks: aligned memory, and the whole warp.
  template <class T>
  static void check_matrix(const T* first, int pitch) {
    if (reinterpret_cast<std::uintptr_t>(first) % 32 != 0 || pitch * sizeof(T) % 16 != 0)
      fail("matrix_unit", "matrix", "an aligned one", "a misaligned address or pitch");
    if (emulator::warp_size() == 32) emulator::ballot(true);
  }
};
