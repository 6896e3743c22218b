#pragma once

// Shares the runs of a pointwise loop, which lie along its last axis, among blocks. If an input is
// contiguous along another axis, a block takes a tile that spans both, and each warp a patch of it
// in which that input and the output both fill whole sectors.

#include <algorithm>
#include <cstdlib>
#include <strida/expr/program.hpp>
#include <strida/gpu/engine/runs.hpp>

namespace strida::detail::gpu {

template <class Shape, int Rank>
class crossed_runs {
  using index = typename Shape::index;
  static constexpr int last = Rank - 1;
  static constexpr int block_bits = 8;
  static_assert(1 << block_bits == block_threads);

 public:
  crossed_runs(const dims<Rank>& shape, const strided_operand* inputs, int input_count)
      : tile_(tile_for(shape, inputs, input_count)),
        numbering_(numbered(shape, tile_), row_major(shape)),
        across_(static_cast<index>(shape[tile_.axis])),
        along_(static_cast<index>(shape[last])) {}

  int64_t blocks() const {
    return tile_.axis == last ? ceil_div(numbering_.count(), block_threads) : numbering_.count();
  }

  /// Sets `at` to the start of a thread's run, and returns its length, or 0 if it has none.
  STRIDA_KERNEL int place(int64_t block, int thread, registers<index, Rank>& at) const {
    const bool tiled = Rank > 1 && tile_.axis != last;
    const int64_t number = tiled ? block : block * block_threads + thread;
    if (number >= numbering_.count()) return 0;
    at = numbering_.start(number);
    if (!tiled) return numbering_.length(at);
    const int run = thread >> tile_.sector_bits & ((1 << tile_.run_bits) - 1);
    const int line = (thread & ((1 << tile_.sector_bits) - 1)) |
                     thread >> (tile_.sector_bits + tile_.run_bits) << tile_.sector_bits;
    at[last] = (at[last] << tile_.run_bits) + run * Shape::width;
    index across = 0;
    STRIDA_UNROLL
    for (int axis = 0; axis < last; ++axis) {
      // With a branch here, the compiler would index `at` at run time, and so move it to memory.
      const int crosses = axis == tile_.axis ? 1 : 0;
      at[axis] = (at[axis] << crosses * (block_bits - tile_.run_bits)) + crosses * line;
      across += crosses * at[axis];
    }
    return at[last] < along_ && across < across_ ? run_length<Shape::width>(along_ - at[last]) : 0;
  }

 private:
  /// The bits of a thread's number give, from the lowest: its line within a sector of the input,
  /// its run, and the rest of its line.
  struct tile {
    int axis = last;  // that the input is contiguous along
    int sector_bits = 0;
    int run_bits = 0;
  };

  static tile tile_for(const dims<Rank>& shape, const strided_operand* inputs, int input_count) {
    constexpr int sector_bytes = 32;
    constexpr int least_run_bits = 3;
    for (const strided_operand* input = inputs; input != inputs + input_count; ++input) {
      for (int axis = 0; axis < last && std::abs(input->strides[last]) > 1; ++axis) {
        if (std::abs(input->strides[axis]) != 1) continue;
        const int run_bits = std::min(std::max(block_bits - bits_for(shape[axis]), least_run_bits),
                                      bits_for(ceil_div(shape[last], Shape::width)));
        const tile chosen{
            axis, std::min(bits_for(sector_bytes / input->element_bytes), block_bits - run_bits),
            run_bits};
        // Planes much smaller than a tile would leave most threads idle.
        if (3 * shape[axis] > block_threads >> run_bits) return chosen;
      }
    }
    return {};
  }

  static dims<Rank> numbered(dims<Rank> shape, const tile& by) {
    if (by.axis == last) return shape;
    shape[by.axis] = ceil_div(shape[by.axis], block_threads >> by.run_bits);
    shape[last] = ceil_div(shape[last], int64_t{1} << by.run_bits);
    return shape;
  }

  tile tile_;
  run_numbering<Shape, Rank> numbering_;  // of the runs, or of the tiles
  index across_;
  index along_;
};

}  // namespace strida::detail::gpu
