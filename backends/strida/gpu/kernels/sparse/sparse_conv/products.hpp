#pragma once

// A block owns 64 of the result's rows, and adds a product for each tap that any of them has. The
// map's order puts rows with the same taps together, so little of a product is zero.

#include <strida/gpu/kernels/sparse/sparse_conv/depthwise.hpp>
#include <strida/gpu/primitives/matrix_tile.hpp>
#include <strida/ops/sparse/sparse_conv.hpp>

namespace strida::detail::gpu {

/// A narrow layer has long steps, which take several taps. A wide one gathers its rows once for
/// many columns.
using narrow_layer_tile = strips_tile<32, 4>;
template <class T>
using wide_layer_tile = strips_tile<sizeof(T) < 8 ? 128 : 64, 2>;

template <class Gpu, class T, class Shape, class Target>
struct tap_products_kernel : tile_kernel<Gpu, T, Shape> {
  using tile_type = matrix_tile<Gpu, T, Shape>;
  static constexpr int tap_batch = 32;
  static constexpr int run = 16 / sizeof(T);
  struct shared {
    typename tile_type::memory tile;
    alignas(16) int32_t sources[tap_batch][Shape::rows];  // or -1
    int32_t rows[Shape::rows];                            // likewise
    std::uint32_t taps[tile_warps];                       // a bit for each that a strip has
    std::uint8_t listed[tap_batch];                       // the taps that any has
  };

  index_lists<typename Gpu::space> lists;
  int32_t sources;                       // the rows that members name
  tile_operand<T, 3> values;             // (row, group, depth)
  tile_operand<T, 3> weight;             // (column, tap, depth)
  int64_t columns;                       // in a group, as is the depth
  run_numbering<one_element, 3> blocks;  // (rows, group, columns)
  bool allow_tf32;
  writer<run_shape<int64_t, run, 1>, Target> out;

  STRIDA_KERNEL void operator()(int64_t block, int thread, shared& memory) const {
    const auto at = blocks.start(block);
    const int64_t first_column = at[1] * columns + at[2] * Shape::columns;
    const tile_plan plan{run_length<Shape::rows>(lists.count() - at[0] * Shape::rows),
                         run_length<Shape::columns>(columns - at[2] * Shape::columns), allow_tf32};
    const int line = thread >> 1;
    const auto place = static_cast<int32_t>(at[0] * Shape::rows + line);
    const int32_t row = line >= plan.rows        ? -1
                        : lists.order.size() > 0 ? lists.order.data()[place]
                                                 : place;
    if ((thread & 1) == 0) memory.rows[line] = row;
    tile_type tile(memory.tile, thread, plan);
    for (int first_tap = 0; first_tap < weight.shape[1] && values.shape[2] > 0;
         first_tap += tap_batch) {
      list_sources(row, first_tap, thread, memory);
      add_taps(tile, plan, {first_column, first_tap, at[1]}, thread, memory);
    }
    tile.template finish<run>(false, [&](int number, int offset, const auto& sums) {
      write(memory.rows[number], at[1], first_column + offset,
            run_length<run>(plan.columns - offset), sums);
    });
  }

 private:
  using real = compute_t<T>;

  STRIDA_KERNEL void write(int32_t row, int64_t group, int64_t column, int length,
                           const registers<real, run>& sums) const {
    real total = 0;
    STRIDA_UNROLL
    for (int i = 0; i < run; ++i) total += sums[i];
    // A group need not start where a run may.
    if (total == total && (column & (run - 1)) == 0) return out({row, column}, length, sums);
    STRIDA_NO_UNROLL
    for (int i = 0; i < length; ++i) {
      const real sum = element_of(sums, i);
      write_element(out, registers<int64_t, 2>{row, column + i},
                    sum == sum ? sum : own_sum(row, group, column + i));
    }
  }

  /// A NaN may come from a weight that is not finite, times the zeros of a tap that the row lacks.
  /// This sums only the row's own pairs.
  STRIDA_KERNEL real own_sum(int32_t row, int64_t group, int64_t column) const {
    real sum = 0;
    STRIDA_NO_UNROLL
    for (int32_t i = lists.first_slot(row); i < lists.end_slot(row) && sum == sum; ++i) {
      STRIDA_NO_UNROLL
      for (int64_t k = 0; k < values.shape[2] && lists.member(i) < sources; ++k)
        sum +=
            values.element({lists.member(i), group, k}) * weight.element({column, lists.tap(i), k});
    }
    return sum;
  }

  /// Two threads share a row.
  STRIDA_KERNEL void list_sources(int32_t row, int first_tap, int thread, shared& memory) const {
    if (first_tap > 0) Gpu::barrier();
    STRIDA_UNROLL
    for (int first = 0; first < tap_batch * Shape::rows; first += 4 * tile_threads)
      packet_at<packet<int32_t, 4>>(memory.sources[0] + first + 4 * thread) = {{-1, -1, -1, -1}};
    Gpu::barrier();
    std::uint32_t found = 0;
    const int32_t end = row >= 0 ? lists.end_slot(row) : 0;
    STRIDA_NO_UNROLL
    for (int64_t i = row >= 0 ? lists.first_slot(row) + (thread & 1) : 0; i < end; i += 2) {
      const int32_t member = lists.member(i);
      if (member >= sources) continue;
      const auto tap = static_cast<std::uint32_t>(lists.tap(i) - first_tap);
      if (tap >= tap_batch) continue;
      memory.sources[tap][thread >> 1] = member;
      found |= 1U << tap;
    }
    STRIDA_UNROLL
    for (int mask = 1; mask < fragment_threads; mask *= 2) found |= Gpu::shuffle_xor(found, mask);
    if (thread % fragment_threads == 0) memory.taps[thread / fragment_threads] = found;
    Gpu::barrier();
  }

  /// Each tap's terms are padded to whole slices. `first` is (column, tap, group).
  STRIDA_KERNEL void add_taps(tile_type& tile, const tile_plan& plan, const dims<3>& first,
                              int thread, shared& memory) const {
    const std::uint32_t own = memory.taps[thread / fragment_threads];
    const std::uint32_t all = memory.taps[0] | memory.taps[1] | memory.taps[2] | memory.taps[3];
    if (thread < tap_batch && (all >> thread & 1U) != 0)
      memory.listed[count_bits(all & ((1U << thread) - 1))] = static_cast<std::uint8_t>(thread);
    const int64_t depth = values.shape[2], padded = round_up(depth, slice_terms<T>);
    const int64_t in_group = values.offset({0, first[2], 0});
    const int64_t in_filters = weight.offset({first[0] + tile.columns.line(0), first[1], 0});
    const int count = count_bits(all);
    // The thread's own tap, among those listed, and how far a step moves it.
    const auto period =
        static_cast<int>(formula::lesser<int64_t>(padded, 2 * tile_type::step_terms));
    int number = tile.rows.place() / period;
    int64_t channel = tile.rows.place() % period;
    const int taps_in_step = tile_type::step_terms / period, rest = tile_type::step_terms % period;
    tile.add_steps(ceil_div(count * padded, tile_type::step_terms), [&] {
      const int tap = number < count ? memory.listed[number] : 0;
      const int64_t channels = number < count ? depth - channel : 0;
      const int64_t in_row = in_group + channel * values.bytes[2];
      tile.rows.copy(values, channels, [&](int i) {
        const int32_t source = memory.sources[tap][tile.rows.line(i)];
        return packet_source{source >= 0, in_row + source * values.bytes[0]};
      });
      tile.columns.copy_lines(weight, channels, plan.columns - tile.columns.line(0),
                              in_filters + weight.offset({0, tap, channel}), weight.bytes[0]);
      channel += rest;
      number += taps_in_step + (channel >= padded ? 1 : 0);
      channel -= channel >= padded ? padded : 0;
      return tile.slices_where(channels > 0 && (own >> tap & 1U) != 0);
    });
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
  const auto launch = [&]<class Shape>(Shape) {
    const dims<3> blocks{ceil_div(lists.count(), Shape::rows), groups,
                         ceil_div(columns, Shape::columns)};
    ctx.launch(product(blocks),
               tap_products_kernel<Gpu, T, Shape, Target>{{},
                                                          lists,
                                                          static_cast<int32_t>(values.extent(0)),
                                                          split_axis(values, 1, groups, depth),
                                                          filter,
                                                          columns,
                                                          {blocks, row_major(blocks)},
                                                          ctx.allow_tf32,
                                                          target});
  };
  columns <= narrow_layer_tile::columns ? launch(narrow_layer_tile{})
                                        : launch(wide_layer_tile<T>{});
}

}  // namespace strida::detail::gpu
