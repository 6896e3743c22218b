#pragma once

// The map's lists are spread into a table of each tap's member in each row, so no pair is sorted.
// The rows are cut into parts, a block sums one tap's outer products over one part, and the parts
// are added in order.

#include <algorithm>
#include <strida/gpu/kernels/sparse/sparse_conv/depthwise.hpp>
#include <strida/gpu/primitives/block_scan.hpp>
#include <strida/gpu/primitives/matrix_tile.hpp>
#include <strida/ops/sparse/sparse_conv.hpp>

namespace strida::detail::gpu {

struct tap_table {
  int32_t* members;  // (tap, row), or -1
  int64_t taps;
  int64_t rows;
  int64_t parts;

  STRIDA_KERNEL int32_t& member(int64_t tap, int64_t row) const {
    return members[tap * rows + row];
  }
  STRIDA_KERNEL int64_t start_of(int64_t part) const { return rows * part / parts; }
};

template <class Space>
struct fill_tap_table_body {
  index_lists<Space> lists;
  int64_t sources;  // the rows that members name
  tap_table table;

  STRIDA_KERNEL void operator()(int64_t row) const {
    for (int64_t tap = 0; tap < table.taps; ++tap) table.member(tap, row) = -1;
    for (int32_t i = lists.first_slot(row), end = lists.end_slot(row); i < end; ++i) {
      if (lists.member(i) < sources) table.member(lists.tap(i), row) = lists.member(i);
    }
  }
};

/// Its steps are short, which leaves shared memory for the pairs.
using outer_products_tile = strips_tile<64, 2>;

template <class Gpu, class T>
struct outer_products_kernel : tile_kernel<Gpu, T, outer_products_tile> {
  using shape_type = outer_products_tile;
  using tile_type = matrix_tile<Gpu, T, shape_type>;
  static constexpr int rows_in_thread = 8;
  static constexpr int rows_in_round = rows_in_thread * tile_threads;
  struct shared {
    typename tile_type::memory tile;
    block_scan<Gpu, tile_threads> scan;
    int32_t rows[rows_in_round];  // of the round's pairs
    int32_t members[rows_in_round];
  };

  tap_table table;
  tile_operand<T, 3> upstream;  // (row, group, column), as are the values
  tile_operand<T, 3> values;
  dims<4> shape;  // of the sums: (part and group, upstream's column, tap, values' column)
  bool allow_tf32;
  device_array<run_shape<int64_t, 4, 3>, 4> sums;

  STRIDA_HOST_DEVICE dims<4> blocks() const {
    return {shape[0], ceil_div(shape[1], shape_type::rows), shape[2],
            ceil_div(shape[3], shape_type::columns)};
  }

  STRIDA_KERNEL void operator()(int64_t block, int thread, shared& memory) const {
    const dims<4> at = unravel(block, blocks());
    const int64_t first_row = at[1] * shape_type::rows, first_column = at[3] * shape_type::columns;
    const int64_t part = at[0] / values.shape[1], group = at[0] % values.shape[1];
    const tile_plan plan{run_length<shape_type::rows>(shape[1] - first_row),
                         run_length<shape_type::columns>(shape[3] - first_column), allow_tf32, true,
                         true};
    tile_type tile(memory.tile, thread, plan);
    const int64_t end = table.start_of(part + 1);
    for (int64_t first = table.start_of(part); first < end; first += rows_in_round) {
      const int pairs = list_pairs(at[2], first, end, thread, memory);
      int done = 0;
      const auto copy = [&](auto& step, const tile_operand<T, 3>& from, const int32_t* rows,
                            int64_t column) {
        step.copy(from, from.shape[2] - column, [&](int i) {
          const int pair = done + step.line(i);
          return packet_source{pair < pairs,
                               from.offset({pair < pairs ? rows[pair] : 0, group, column})};
        });
      };
      tile.add_steps(ceil_div(pairs, tile_type::step_terms), [&] {
        copy(tile.rows, upstream, memory.rows, first_row + tile.rows.place());
        copy(tile.columns, values, memory.members, first_column + tile.columns.place());
        done += tile_type::step_terms;
        return tile_type::slices_with(pairs - done + tile_type::step_terms);
      });
    }
    tile.template finish<4>(false, [&](int row, int column, const auto& run) {
      sums.template store<compute_t<T>>({at[0], first_row + row, at[2], first_column + column},
                                        run_length<4>(plan.columns - column), run);
    });
  }

 private:
  /// Lists a tap's pairs in one round of rows, and gives their number.
  STRIDA_KERNEL int list_pairs(int64_t tap, int64_t first, int64_t end, int thread,
                               shared& memory) const {
    first += int64_t{thread} * rows_in_thread;
    int32_t members[rows_in_thread];
    int count = 0;
    STRIDA_UNROLL
    for (int i = 0; i < rows_in_thread; ++i) {
      members[i] = first + i < end ? table.member(tap, first + i) : -1;
      count += members[i] >= 0 ? 1 : 0;
    }
    tally<int32_t> pairs = memory.scan(thread, count);
    STRIDA_UNROLL
    for (int i = 0; i < rows_in_thread; ++i) {
      if (members[i] < 0) continue;
      memory.rows[pairs.earlier] = static_cast<int32_t>(first + i);
      memory.members[pairs.earlier++] = members[i];
    }
    return pairs.total;
  }
};

/// A thread takes a run of channels of one tap, over one part of the rows.
template <class T>
struct depthwise_products_body {
  tap_table table;
  device_array<channel_run, 2> upstream;
  device_array<channel_run, 2> values;
  device_array<channel_run, 3> sums;  // (part, channel, tap)

  STRIDA_KERNEL void operator()(const registers<int64_t, 3>& at, int length) const {
    registers<compute_t<T>, 4> total{};
    for (int64_t row = table.start_of(at[0]), end = table.start_of(at[0] + 1); row < end; ++row) {
      const int32_t member = table.member(at[2], row);
      if (member < 0) continue;
      add_lane_products(total, upstream.template load<T>({row, at[1]}, length),
                        values.template load<T>({member, at[1]}, length));
    }
    sums.template store<compute_t<T>>(at, length, total);
  }
};

template <class T, class Gpu, class Space, class Target>
void weight_gradient(context<Gpu>& ctx, const index_lists<Space>& lists, int64_t groups,
                     const view<const T, 2, Space>& values, const view<const T, 2, Space>& upstream,
                     const Target& target) {
  const dims<5> shape = target.out.shape();
  if (product(shape) == 0) return;
  const int64_t taps = shape[1] * shape[2] * shape[3];

  // Enough parts to fill a GPU, as long as each has many steps.
  const int64_t columns = shape[0] / groups;
  const bool depthwise = is_depthwise(groups, columns, shape[4]);
  const int64_t tiles = taps * groups * ceil_div(columns, outer_products_tile::rows) *
                        ceil_div(shape[4], outer_products_tile::columns);
  const int64_t threads =
      depthwise ? taps * ceil_div(groups, channel_run::width) : tiles * tile_threads;
  const int64_t parts = std::max<int64_t>(
      std::min(lists.count() / (depthwise ? 128 : 512), busy_threads / threads), 1);

  const tap_table table{ctx.memory.template take<int32_t>(taps * lists.count()), taps,
                        lists.count(), parts};
  ctx.for_each_index(lists.count(), fill_tap_table_body<Space>{lists, values.extent(0), table});
  const auto sums = temporary<compute_t<T>>(ctx, dims<4>{parts * groups, columns, taps, shape[4]});
  if (depthwise) {
    using array = device_array<channel_run, 2>;
    const auto flat = dense_view<Space>(sums.data(), dims<3>{parts, groups, taps});
    for_each_run<channel_run>(
        ctx, flat.shape(), strides_with_inner(flat.shape(), 1),
        depthwise_products_body<T>{table, array(operand_of(upstream)), array(operand_of(values)),
                                   device_array<channel_run, 3>(operand_of(flat))});
  } else {
    ctx.launch(parts * tiles, outer_products_kernel<Gpu, T>{
                                  {},
                                  table,
                                  split_axis(upstream, 1, groups, columns),
                                  split_axis(values, 1, groups, shape[4]),
                                  sums.shape(),
                                  ctx.allow_tf32,
                                  device_array<run_shape<int64_t, 4, 3>, 4>(operand_of(sums))});
  }
  add_parts(ctx, sums.data(), parts, target);
}

}  // namespace strida::detail::gpu
