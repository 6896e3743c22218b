#pragma once

// The pairs are sorted by tap. Each tap's are cut into parts, a block sums one part's outer
// products, and the parts are added in order.

#include <algorithm>
#include <strida/gpu/kernels/sparse/sparse_conv/depthwise.hpp>
#include <strida/gpu/primitives/matrix_tile.hpp>
#include <strida/gpu/primitives/sort.hpp>
#include <strida/ops/sparse/sparse_conv.hpp>

namespace strida::detail::gpu {

/// A slot that holds no pair gets the tap past the last.
template <class Space>
struct key_taps_body {
  index_lists<Space> lists;
  int64_t sources;  // the rows that members name
  std::uint32_t taps;
  keyed_values<std::uint32_t> items;

  STRIDA_KERNEL void operator()(int64_t i) const {
    const bool used = i < lists.first_slot(lists.count()) && lists.member(i) < sources;
    items.keys[i] = used ? lists.tap(i) : taps;
    items.values[i] = static_cast<int32_t>(i);
  }
};

struct pairs_by_tap {
  int32_t* begin;
  int32_t* rows;
  int32_t* members;

  /// Where one of the `parts` of a tap's pairs starts.
  STRIDA_KERNEL int64_t start_of(int64_t tap, int64_t part, int64_t parts) const {
    return begin[tap] + int64_t{begin[tap + 1] - begin[tap]} * part / parts;
  }
};

/// Thread i serves both pair i and tap i.
template <class Space>
struct resolve_pairs_body {
  index_lists<Space> lists;
  int64_t taps;
  keyed_values<std::uint32_t> sorted;
  pairs_by_tap pairs;

  STRIDA_KERNEL void operator()(int64_t i) const {
    if (i <= taps) {
      pairs.begin[i] = static_cast<int32_t>(
          first_where(lists.slots(), [&](int64_t k) { return sorted.keys[k] >= i; }));
    }
    if (i >= lists.slots() || sorted.keys[i] == taps) return;
    const int32_t slot = sorted.values[i];
    pairs.members[i] = lists.member(slot);
    pairs.rows[i] = first_where(static_cast<int32_t>(lists.count()),
                                [&](int32_t row) { return lists.end_slot(row) > slot; });
  }
};

template <class Gpu, class T>
struct outer_products_kernel {
  static constexpr int threads = tile_threads;
  static constexpr int resident_blocks = 2;
  static constexpr bool cooperative = true;
  using shared = tile_memory<T>;

  pairs_by_tap pairs;
  tile_operand<T, 3> upstream;  // (row, group, column), as are the values
  tile_operand<T, 3> values;
  int64_t parts;
  int64_t groups;
  dims<4> shape;  // of the sums: (part and group, upstream's column, tap, values' column)
  device_array<run_shape<int64_t, 4, 3>, 4> sums;

  STRIDA_HOST_DEVICE dims<4> blocks() const {
    return {shape[0], ceil_div(shape[1], tile_side), shape[2], ceil_div(shape[3], tile_side)};
  }

  STRIDA_KERNEL void operator()(int64_t block, int thread, shared& memory) const {
    constexpr int step = operand_step<T, true>::depth;
    const dims<4> at = unravel(block, blocks());
    const int64_t first_row = at[1] * tile_side;
    const int64_t first_column = at[3] * tile_side;
    const int64_t group = at[0] % groups;
    const int64_t end = pairs.start_of(at[2], at[0] / groups + 1, parts);
    const bool has_rows = first_row + int64_t{thread / strip_threads} * strip_side < shape[1];
    matrix_tile<Gpu, T, true> tile(memory, thread, run_length<tile_side>(shape[3] - first_column));
    int pending = 0;
    for (int64_t start = pairs.start_of(at[2], at[0] / groups, parts);; start += step) {
      const auto reader = [&](const tile_operand<T, 3>& matrix, const int32_t* rows,
                              int64_t first) {
        return [&matrix, rows, group, first, start, end](int line, int offset) {
          const bool present = start + line < end;
          return matrix(present, {present ? rows[start + line] : 0, group, first + offset});
        };
      };
      if (start < end)
        tile.fetch(reader(upstream, pairs.rows, first_row),
                   reader(values, pairs.members, first_column));
      if (pending > 0) tile.add(pending);
      if (start >= end) break;
      tile.advance();
      pending = has_rows ? run_length<step>(end - start) : 0;
    }
    tile.finish([&](int line, int offset, const auto& run) {
      const int64_t column = first_column + offset;
      if (first_row + line >= shape[1] || column >= shape[3]) return;
      sums.template store<compute_t<T>>({at[0], first_row + line, at[2], column},
                                        run_length<4>(shape[3] - column), run);
    });
  }
};

/// A thread takes a run of channels of one part of one tap's pairs.
template <class T>
struct depthwise_products_body {
  pairs_by_tap pairs;
  device_array<channel_run, 2> upstream;
  device_array<channel_run, 2> values;
  int64_t parts;
  device_array<channel_run, 3> sums;  // (part, channel, tap)

  STRIDA_KERNEL void operator()(const registers<int64_t, 3>& at, int length) const {
    registers<compute_t<T>, 4> total{};
    for (int64_t i = pairs.start_of(at[2], at[0], parts),
                 end = pairs.start_of(at[2], at[0] + 1, parts);
         i < end; ++i) {
      add_lane_products(total, upstream.template load<T>({pairs.rows[i], at[1]}, length),
                        values.template load<T>({pairs.members[i], at[1]}, length));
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
  const keyed_values<std::uint32_t> items(ctx, lists.slots());
  ctx.for_each_index(lists.slots(), key_taps_body<Space>{lists, values.extent(0),
                                                         static_cast<std::uint32_t>(taps), items});
  const auto by_tap = sorted(ctx, items, lists.slots(), bits_for(taps + 1));
  const pairs_by_tap pairs{ctx.memory.template take<int32_t>(taps + 1), items.values,
                           ctx.memory.template take<int32_t>(lists.slots())};
  ctx.for_each_index(std::max(lists.slots(), taps + 1),
                     resolve_pairs_body<Space>{lists, taps, by_tap, pairs});

  // Enough parts to fill a GPU, as long as each has many steps.
  const int64_t columns = shape[0] / groups;
  const bool depthwise = is_depthwise(groups, columns, shape[4]);
  const int64_t tiles =
      taps * groups * ceil_div(columns, tile_side) * ceil_div(shape[4], tile_side);
  const int64_t threads =
      depthwise ? taps * ceil_div(groups, channel_run::width) : tiles * tile_threads;
  const int64_t parts = std::max<int64_t>(
      std::min(lists.count() / (depthwise ? 128 : 512), busy_threads / threads), 1);
  const auto sums = temporary<compute_t<T>>(ctx, dims<4>{parts * groups, columns, taps, shape[4]});
  if (depthwise) {
    using array = device_array<channel_run, 2>;
    const auto flat = dense_view<Space>(sums.data(), dims<3>{parts, groups, taps});
    for_each_run<channel_run>(
        ctx, flat.shape(), strides_with_inner(flat.shape(), 1),
        depthwise_products_body<T>{pairs, array(operand_of(upstream)), array(operand_of(values)),
                                   parts, device_array<channel_run, 3>(operand_of(flat))});
  } else {
    ctx.launch(parts * tiles,
               outer_products_kernel<Gpu, T>{
                   pairs, split_axis(upstream, 1, groups, columns),
                   split_axis(values, 1, groups, shape[4]), parts, groups, sums.shape(),
                   device_array<run_shape<int64_t, 4, 3>, 4>(operand_of(sums))});
  }
  add_parts(ctx, sums.data(), parts, target);
}

}  // namespace strida::detail::gpu
