#pragma once

// A tile's measures. Each of its four warps, here always 32 threads, owns whole fragments of
// 16 x 16 sums. The terms of those come in slices of 32 bytes, which is what one of the vendor's
// matrix operations takes, and a few slices make a step.

#include <strida/core/dims.hpp>
#include <strida/gpu/engine/kernel.hpp>

namespace strida::detail::gpu {

inline constexpr int fragment_side = 16;
inline constexpr int fragment_threads = 32;
inline constexpr int fragment_share = fragment_side * fragment_side / fragment_threads;
inline constexpr int tile_warps = 4;
inline constexpr int tile_threads = tile_warps * fragment_threads;

template <class T>
inline constexpr int slice_terms = 32 / sizeof(T);

template <int Rows, int Columns, int WarpsAcross, int Slices>
struct tile_shape {
  static constexpr int rows = Rows;
  static constexpr int columns = Columns;
  static constexpr int warps_across = WarpsAcross;
  static constexpr int slices = Slices;
  // In a warp.
  static constexpr int row_fragments = Rows / fragment_side / (tile_warps / WarpsAcross);
  static constexpr int column_fragments = Columns / fragment_side / WarpsAcross;
};

/// Each warp has a strip of 16 rows, so none is idle if the columns are few.
template <int Columns, int Slices>
using strips_tile = tile_shape<64, Columns, 1, Slices>;

using small_tile = strips_tile<64, 4>;

/// It reads half as much for each product. Its doubles would not fit in the registers.
using large_tile = tile_shape<128, 128, 2, 2>;

/// Calls use(shape) for a result of that size. Large tiles must be mostly full, and `least` or
/// more.
template <class T, class Use>
void with_tile_shape(int64_t rows, int64_t columns, int64_t least, const Use& use) {
  if constexpr (sizeof(T) < 8) {
    const int64_t tiles = ceil_div(rows, large_tile::rows) * ceil_div(columns, large_tile::columns);
    if (tiles >= least && 3 * rows * columns >= 2 * tiles * large_tile::rows * large_tile::columns)
      return use(large_tile{});
  }
  use(small_tile{});
}

/// Fragments of an operand in shared memory, each 16 rows or columns by one slice, and dense. In an
/// `outer` one a line holds one term of each, and otherwise all the terms of one.
template <class T>
struct operand_fragments {
  const T* first;
  int apart;
  int slices_apart;
  bool outer;

  STRIDA_KERNEL const T* operator[](int fragment) const { return first + fragment * apart; }
  STRIDA_KERNEL operand_fragments slice(int number) const {
    return {first + number * slices_apart, apart, slices_apart, outer};
  }
};

}  // namespace strida::detail::gpu
