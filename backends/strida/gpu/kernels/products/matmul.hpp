#pragma once

// A block owns a tile of the result. If the tiles are few and the sums long, those are cut into
// parts, which are added in order. A batch that is summed is one long sum, in which each product is
// padded to whole steps.

#include <algorithm>
#include <strida/gpu/engine/pointwise.hpp>
#include <strida/gpu/primitives/matrix_tile.hpp>

namespace strida::detail::gpu {

/// The operands are (batch, side, term), or with `DepthOuter` (batch, term, side).
template <class Gpu, class T, bool DepthOuter, class Target>
struct product_kernel {
  using real = compute_t<T>;
  static constexpr int threads = tile_threads;
  static constexpr int resident_blocks = 2;
  static constexpr bool cooperative = true;
  using shared = tile_memory<T>;

  tile_operand<T, 3> a;
  tile_operand<T, 3> b;
  dims<4> blocks;  // (part, batch, row, column)
  dims<3> shape;
  int64_t depth;
  int64_t padded_depth;
  int64_t terms;  // of each sum, with that padding
  int64_t part_depth;
  real* parts;  // or null
  writer<run_shape<int64_t, 4, 2>, Target> out;

  STRIDA_KERNEL void operator()(int64_t block, int thread, shared& memory) const {
    constexpr int step = operand_step<T, DepthOuter>::depth;
    const dims<4> at = unravel(block, blocks);
    const int64_t first_row = at[2] * tile_side;
    const int64_t first_column = at[3] * tile_side;
    const bool has_rows = first_row + int64_t{thread / strip_threads} * strip_side < shape[1];
    matrix_tile<Gpu, T, DepthOuter> tile(memory, thread,
                                         run_length<tile_side>(shape[2] - first_column));
    int pending = 0;
    int64_t batch = at[1] + at[0] * part_depth / padded_depth;
    int64_t start = at[0] * part_depth % padded_depth;
    for (int64_t left = formula::lesser(part_depth, terms - at[0] * part_depth);; left -= step) {
      if (left > 0) {
        tile.fetch(
            [&](int line, int offset) {
              return read(a, batch, first_row, shape[1], start, line, offset);
            },
            [&](int line, int offset) {
              return read(b, batch, first_column, shape[2], start, line, offset);
            });
      }
      if (pending > 0) tile.add(pending);
      if (left <= 0) break;
      tile.advance();
      pending = has_rows ? run_length<step>(depth - start) : 0;
      if ((start += step) >= depth) {
        start = 0;
        ++batch;
      }
    }
    tile.finish([&](int line, int offset, const auto& run) {
      const registers<int64_t, 3> place{at[1], first_row + line, first_column + offset};
      if (place[1] >= shape[1] || place[2] >= shape[2]) return;
      const int length = run_length<4>(shape[2] - place[2]);
      if (parts == nullptr) return out(place, length, run);
      real* const to = parts + at[0] * product(shape) + dot(position_of(place), row_major(shape));
      STRIDA_UNROLL
      for (int i = 0; i < 4; ++i) {
        if (i < length) to[i] = run[i];
      }
    });
  }

 private:
  STRIDA_KERNEL auto read(const tile_operand<T, 3>& matrix, int64_t batch, int64_t first,
                          int64_t sides, int64_t start, int line, int offset) const {
    return DepthOuter ? matrix(start + line < depth, {batch, start + line, first + offset})
                      : matrix(first + line < sides, {batch, first + line, start + offset});
  }
};

/// A copy with the last axis contiguous, unless it is so. Matrices that the batch shares are copied
/// once.
template <class T, class Gpu, class Space>
view<const T, 3, Space> along_lines(context<Gpu>& ctx, const view<const T, 3, Space>& matrices) {
  if (matrices.stride(2) == 1 || matrices.extent(2) <= 1) return matrices;
  const auto distinct = matrices.stride(0) == 0 ? matrices.slice(0, 0, 1) : matrices;
  const auto copy = temporary<T>(ctx, distinct.shape());
  evaluate(ctx, copy, distinct);
  return to_node(copy).broadcast(matrices.shape());
}

template <bool DepthOuter, class T, class Gpu, class Space, class Target>
void multiply_lines(context<Gpu>& ctx, const view<const T, 3, Space>& a,
                    const view<const T, 3, Space>& b, const Target& target) {
  const dims<3> shape = target.out.shape();
  const int64_t depth = a.extent(DepthOuter ? 1 : 2);
  const int64_t padded_depth =
      round_up(std::max<int64_t>(depth, 1), operand_step<T, DepthOuter>::depth);
  const int64_t terms = depth > 0 ? a.extent(0) / shape[0] * padded_depth : 0;
  dims<4> blocks{1, shape[0], ceil_div(shape[1], tile_side), ceil_div(shape[2], tile_side)};
  const int64_t part_depth = terms_in_part(terms, product(blocks));
  blocks[0] = std::max<int64_t>(ceil_div(terms, part_depth), 1);
  auto* const parts =
      blocks[0] > 1 ? ctx.memory.template take<compute_t<T>>(blocks[0] * product(shape)) : nullptr;
  const auto left = along_lines(ctx, a);
  ctx.launch(product(blocks), product_kernel<Gpu, T, DepthOuter, Target>{
                                  left, along_lines(ctx, b), blocks, shape, depth, padded_depth,
                                  terms, part_depth, parts, target});
  if (parts != nullptr) add_parts(ctx, parts, blocks[0], target);
}

/// The larger operand is read as it lies.
template <class Real, class Gpu, class T, class Space, class Target>
void multiply(context<Gpu>& ctx, const view<const T, 3, Space>& a, const view<const T, 3, Space>& b,
              const Target& target) {
  const bool depth_outer =
      a.extent(1) >= b.extent(2) ? innermost_axis(a) == 1 : innermost_axis(b) == 2;
  depth_outer ? multiply_lines<true>(ctx, a.permute({0, 2, 1}), b, target)
              : multiply_lines<false>(ctx, a, b.permute({0, 2, 1}), target);
}

}  // namespace strida::detail::gpu
