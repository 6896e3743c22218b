#pragma once

// A task owns a block of the result, and reads its operands in place where their layout allows. If
// the blocks are few and the sums long, those are cut into parts that depend only on the shapes.

#include <algorithm>
#include <strida/cpu/kernels/products/matmul/interface.hpp>
#include <strida/cpu/primitives/matrix_tile.hpp>
#include <strida/cpu/primitives/rows.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R>
class block_products {
 public:
  block_products(context& ctx, const source<R, 3>& a, const source<R, 3>& b, bool sums_batch)
      : a_(a), b_(b), kernels_(matrix_kernels<R>::of(ctx)), sums_batch_(sums_batch) {
    const int64_t columns = std::min(b.shape[2], 16 * column_unit<R>);
    // Wide rows at an even pitch would leave a panel of b only a few sets of the cache.
    pitch = columns > 4 * column_unit<R> && a.shape[2] >= 64 ? odd_pitch<R>(columns)
                                                             : round_up(columns, column_unit<R>);
    depth_ = std::clamp<int64_t>(a.shape[2], 1, 256);
    // With short sums the block must stay in the first cache. With long ones, more rows repay
    // reading b.
    const int64_t most_rows =
        depth_ < 64 ? std::clamp<int64_t>(4096 / pitch / 24 * 24, 24, 192) : 288;
    const int64_t rows = std::min(a.shape[1], round_up(even_part(a.shape[1], most_rows), 24));
    const int64_t each = rows * pitch + depth_ * (rows + pitch);
    block = {std::clamp<int64_t>(8192 / each, 1, std::max<int64_t>(a.shape[0], 1)), rows, columns};
    by_columns_ = a.memory != nullptr && a.strides[1] == 1 && a.strides[2] != 1 &&
                  (a.shape[1] - 1) % rows + 1 >= least_depth;
  }

  int64_t scratch_size() const { return block[0] * depth_ * (block[1] + pitch); }
  int64_t pair_count() const { return std::max(block[1], depth_); }

  /// The terms of each sum. Those of a batch that is summed come a product after another.
  int64_t terms() const { return (sums_batch_ ? a_.shape[0] : 1) * a_.shape[2]; }

  /// Adds the terms [first, end) to `sums`, which is dense but for its `pitch`.
  void add(box<3> part, int64_t first, int64_t end, R* scratch, row_pair* pairs, R* sums) const {
    if (!sums_batch_) return add_each(part, first, end, scratch, pairs, sums);
    const int64_t depth = a_.shape[2];
    while (first < end) {
      const int64_t from = first % depth;
      const int64_t count = std::min(depth - from, end - first);
      part.origin[0] = first / depth;
      part.shape[0] = count < depth ? 1 : std::min(block[0], (end - first) / depth);
      add_each(part, from, from + count, scratch, pairs, sums);
      first += part.shape[0] * count;
    }
  }

  dims<3> block;
  int64_t pitch;

 private:
  void add_each(const box<3>& part, int64_t first, int64_t end, R* scratch, row_pair* pairs,
                R* sums) const {
    const auto& [at, size] = part;
    for (int64_t k = first; k < end; k += depth_) {
      const int64_t depth = std::min(depth_, end - k);
      const view<const R, 3> right =
          read_b({{at[0], k, at[2]}, {size[0], depth, size[2]}}, scratch);
      const view<R, 3> room =
          dense_view(scratch + block[0] * depth_ * pitch, dims<3>{size[0], size[1], depth});
      const view<const R, 3> left = a_.read({at[0], at[1], k}, room, by_columns_ ? 7U : 3U);
      for (int64_t i = 0; i < (by_columns_ ? depth : size[1]); ++i) {
        pairs[i] = by_columns_ ? row_pair{i * left.stride(2), i * right.stride(1)}
                               : row_pair{i * left.stride(1), i * pitch};
      }
      for (int64_t n = 0; n < size[0]; ++n) {
        const R* const x = left.data() + n * left.stride(0);
        const R* const y = right.data() + n * right.stride(0);
        R* const z = sums + (sums_batch_ ? 0 : n * size[1] * pitch);
        by_columns_
            ? kernels_.add_outer_products(pairs, depth, x, y, {z, pitch}, size[1], size[2])
            : kernels_.add_products(pairs, size[1], x, {y, right.stride(1)}, z, depth, size[2]);
      }
    }
  }

  view<const R, 3> read_b(const box<3>& part, R* scratch) const {
    const view<R, 3> room({}, scratch, part.shape, {part.shape[1] * pitch, pitch, 1});
    // Rows that lie far apart would use only a few sets of the cache.
    if (part.shape[2] % column_unit<R> == 0 && std::abs(b_.strides[1]) <= pitch)
      return b_.read(part.origin, room, 3U);
    if (part.shape[2] % column_unit<R> != 0)
      std::fill_n(scratch, part.shape[0] * room.stride(0), R{});
    b_.fill(part.origin, room);
    return room;
  }

  const source<R, 3>& a_;
  const source<R, 3>& b_;
  matrix_kernels<R> kernels_;
  bool sums_batch_;
  int64_t depth_;    // of one step
  bool by_columns_;  // whether a lies transposed, and is read so
};

template <class R>
void matmul_kernels<R>::multiply(context& ctx, const source<R, 3>& a, const source<R, 3>& b,
                                 const sink<R, 3>& out) {
  const workspace::scope scope(ctx.memory);
  const block_products<R> products(ctx, a, b, out.shape[0] != a.shape[0]);
  const tiling<3> blocks(out.shape, products.block);
  const int64_t depth = products.terms();
  const int64_t parts = std::max<int64_t>(std::min(depth / 1024, 64 / blocks.count()), 1);
  const int64_t block_size = blocks.tile()[0] * products.block[1] * products.pitch;
  const auto deliver = [&](const box<3>& part, const R* sums) {
    out.write(part.origin,
              {{}, sums, part.shape, {part.shape[1] * products.pitch, products.pitch, 1}});
  };
  R* const partial = ctx.memory.take<R>(parts > 1 ? blocks.count() * parts * block_size : 0);
  const auto work = static_cast<double>(product(out.shape)) * (1 + static_cast<double>(depth) / 32);
  const team crew(ctx, blocks.count() * parts, static_cast<int64_t>(std::min(work, 1e15)));
  const auto own_sums = crew.scratch<R>(block_size);
  const auto scratch = crew.scratch<R>(products.scratch_size());
  const auto pairs = crew.scratch<row_pair>(products.pair_count());
  crew.run([&](int worker, int64_t task) {
    const box<3> part = blocks[task / parts];
    R* const sums = parts > 1 ? partial + task * block_size : own_sums[worker];
    std::fill_n(sums, block_size, R{});
    products.add(part, task % parts * depth / parts, (task % parts + 1) * depth / parts,
                 scratch[worker], pairs[worker], sums);
    if (parts == 1) deliver(part, sums);
  });
  for_each_range(ctx, parts > 1 ? blocks.count() : 0, 1, parts * block_size,
                 [&](int64_t index, int64_t) {
                   R* const sums = partial + index * parts * block_size;
                   for (int64_t part = 1; part < parts; ++part)
                     add_row(sums, sums + part * block_size, block_size);
                   deliver(blocks[index], sums);
                 });
}

}  // namespace strida::detail::STRIDA_CPU
