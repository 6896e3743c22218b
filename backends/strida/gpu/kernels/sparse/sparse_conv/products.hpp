#pragma once

// A block owns 64 of the result's rows, and adds a product for each tap that any of them has. The
// map's order puts rows with the same taps together, so little of a product is zero.

#include <strida/gpu/kernels/sparse/sparse_conv/depthwise.hpp>
#include <strida/gpu/primitives/matrix_tile.hpp>
#include <strida/ops/sparse/sparse_conv.hpp>

namespace strida::detail::gpu {

template <class Gpu, class T, class Target>
struct tap_products_kernel {
  static constexpr int threads = tile_threads;
  static constexpr int resident_blocks = 2;
  static constexpr bool cooperative = true;
  static constexpr int tap_batch = 32;
  struct shared {
    tile_memory<T> tile;
    int32_t sources[tap_batch][tile_side];  // or -1
    int32_t rows[tile_side];                // likewise
    std::uint32_t taps[strips];             // a bit for each that a strip has
  };

  index_lists<typename Gpu::space> lists;
  int64_t sources;            // the rows that members name
  tile_operand<T, 3> values;  // (row, group, depth)
  tile_operand<T, 3> weight;  // (column, tap, depth)
  int taps;
  int64_t depth;
  int64_t columns;  // in a group, as is the depth
  int64_t groups;
  writer<run_shape<int64_t, 4, 1>, Target> out;

  STRIDA_KERNEL void operator()(int64_t block, int thread, shared& memory) const {
    const int64_t column_tiles = ceil_div(columns, tile_side);
    const int64_t group = block / column_tiles % groups;
    const int64_t first_column = group * columns + block % column_tiles * tile_side;
    const int width = run_length<tile_side>((group + 1) * columns - first_column);
    const int64_t place = block / column_tiles / groups * tile_side + thread / 2;
    const auto row = static_cast<int32_t>(place >= lists.count()   ? -1
                                          : lists.order.size() > 0 ? lists.order.data()[place]
                                                                   : place);
    if (thread % 2 == 0) memory.rows[thread / 2] = row;
    tile_type tile(memory.tile, thread, width);
    for (int first_tap = 0; first_tap < taps && depth > 0; first_tap += tap_batch) {
      list_sources(row, first_tap, thread, memory);
      add_taps(tile, first_tap, group, first_column, width, thread, memory);
    }
    tile.finish([&](int line, int offset, auto sums) {
      const int64_t column = first_column + offset;
      if (memory.rows[line] < 0 || offset >= width) return;
      const int length = run_length<4>(width - offset);
      STRIDA_UNROLL
      for (int i = 0; i < 4; ++i) {
        if (sums[i] != sums[i] && i < length)
          sums[i] = own_sum(memory.rows[line], group, column + i);
      }
      if (column % 4 == 0) return out({memory.rows[line], column}, length, sums);
      // A group need not start where a run may.
      STRIDA_UNROLL
      for (int i = 0; i < 4; ++i) {
        if (i < length)
          write_element(out, registers<int64_t, 2>{memory.rows[line], column + i}, sums[i]);
      }
    });
  }

 private:
  using tile_type = matrix_tile<Gpu, T, false>;
  using real = compute_t<T>;

  /// A NaN may come from a weight that is not finite, times the zeros of a tap that the row lacks.
  /// This sums only the row's own pairs.
  STRIDA_KERNEL real own_sum(int32_t row, int64_t group, int64_t column) const {
    real sum = 0;
    STRIDA_NO_UNROLL
    for (int32_t i = lists.first_slot(row); i < lists.end_slot(row) && sum == sum; ++i) {
      STRIDA_NO_UNROLL
      for (int64_t k = 0; k < depth && lists.member(i) < sources; ++k)
        sum +=
            values.element({lists.member(i), group, k}) * weight.element({column, lists.tap(i), k});
    }
    return sum;
  }

  /// Two threads share a row.
  STRIDA_KERNEL void list_sources(int32_t row, int first_tap, int thread, shared& memory) const {
    Gpu::barrier();
    for (int tap = thread % 2; tap < tap_batch; tap += 2) memory.sources[tap][thread / 2] = -1;
    Gpu::barrier();
    std::uint32_t found = 0;
    const int64_t end = row >= 0 ? lists.end_slot(row) : 0;
    for (int64_t i = row >= 0 ? lists.first_slot(row) + thread % 2 : 0; i < end; i += 2) {
      if (lists.member(i) >= sources) continue;
      const auto tap = static_cast<std::uint32_t>(lists.tap(i) - first_tap);
      if (tap >= tap_batch) continue;
      memory.sources[tap][thread / 2] = lists.member(i);
      found |= 1U << tap;
    }
    STRIDA_UNROLL
    for (int mask = 1; mask < strip_threads; mask *= 2) found |= Gpu::shuffle_xor(found, mask);
    if (thread % strip_threads == 0) memory.taps[thread / strip_threads] = found;
    Gpu::barrier();
  }

  STRIDA_KERNEL void add_taps(tile_type& tile, int first_tap, int64_t group, int64_t first_column,
                              int width, int thread, const shared& memory) const {
    constexpr int step = tile_type::step::depth;
    const std::uint32_t own = memory.taps[thread / strip_threads];
    std::uint32_t left = memory.taps[0] | memory.taps[1] | memory.taps[2] | memory.taps[3];
    int64_t start = 0;
    int pending = 0;  // the terms of the step in shared memory that this strip has yet to add
    while (left != 0 || pending > 0) {
      const int tap = left != 0 ? lowest_bit(left) : 0;
      if (left != 0) {
        tile.fetch(
            [&](int line, int offset) {
              const int32_t source = memory.sources[tap][line];
              return values(source >= 0, {source, group, start + offset});
            },
            [&](int line, int offset) {
              return weight(line < width, {first_column + line, first_tap + tap, start + offset});
            });
      }
      if (pending > 0) tile.add(pending);
      if (left == 0) break;
      tile.advance();
      pending = (own >> tap & 1U) != 0 ? run_length<step>(depth - start) : 0;
      start += step;
      if (start >= depth) {
        start = 0;
        left &= left - 1;
      }
    }
  }
};

/// The weights of all the groups as (column, tap, depth), with the last contiguous.
template <class T, class Gpu>
view<const T, 3, typename Gpu::space> by_tap(context<Gpu>& ctx,
                                             const view<const T, 6, typename Gpu::space>& weight) {
  using space = typename Gpu::space;
  const dims<6> given = weight.shape();
  const dims<5> shape{given[0] * given[1], given[2], given[3], given[4], given[5]};
  const filter_layout<T, space> layout(shape);
  const auto laid_out = [&](T* data) {
    return split_axis(view<T, 5, space>({}, data, shape, layout.strides), 0, given[0], given[1]);
  };
  const T* data = weight.data();
  if (weight.strides() != laid_out(nullptr).strides()) {
    const auto copy = laid_out(ctx.memory.template take<T>(layout.size));
    if (copy.size() > 0) evaluate(ctx, copy, weight);
    data = copy.data();
  }
  return {{},
          data,
          {shape[0], shape[1] * shape[2] * shape[3], shape[4]},
          {layout.strides[0], layout.strides[3], 1}};
}

/// `weight` is as `sparse_conv_op::by_group` gives it.
template <class T, class Gpu, class Space, class Target>
void convolve(context<Gpu>& ctx, const index_lists<Space>& lists,
              const view<const T, 2, Space>& values, const view<const T, 6, Space>& weight,
              const Target& target) {
  if (target.out.size() == 0) return;
  const int64_t groups = weight.extent(0);
  const int64_t columns = weight.extent(1);
  const int64_t depth = weight.extent(5);
  if (is_depthwise(groups, columns, depth))
    return convolve_depthwise(ctx, lists, values, weight, target);
  const auto filter = by_tap(ctx, weight);
  ctx.launch(ceil_div(lists.count(), tile_side) * groups * ceil_div(columns, tile_side),
             tap_products_kernel<Gpu, T, Target>{
                 lists, values.extent(0), split_axis(values, 1, groups, depth), filter,
                 static_cast<int>(filter.extent(1)), depth, columns, groups, target});
}

}  // namespace strida::detail::gpu
