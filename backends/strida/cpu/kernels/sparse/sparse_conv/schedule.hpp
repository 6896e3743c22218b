#pragma once

// A task owns a block of the result's rows, and adds one product to it for each tap and group. The
// weights' gradient is summed in parts that depend only on the shapes, and the parts are added in
// order.

#include <algorithm>
#include <strida/cpu/kernels/sparse/sparse_conv/interface.hpp>
#include <strida/cpu/kernels/sparse/sparse_conv/tap_pairs.hpp>
#include <strida/cpu/primitives/channel_runs.hpp>
#include <strida/cpu/primitives/rows.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/sparse/sparse_conv/depthwise.inl"
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

/// The weights with the result's columns contiguous, and readable in whole vectors from the start
/// of each group. Depthwise ones are read as a single group.
template <class R>
view<const R, 6> filter_columns(context& ctx, const source<R, 6>& weight, bool packed) {
  const dims<6>& shape = weight.shape;
  const bool is_one_run = shape[0] == 1 || is_depthwise(shape[0], shape[1], shape[5]);
  const bool whole_vectors = shape[1] % column_unit<R> == 0;
  if (weight.memory != nullptr &&
      ((packed && is_one_run) || (whole_vectors && weight.strides[1] == 1)))
    return {{}, weight.memory, shape, weight.strides};
  const int64_t columns = is_one_run ? shape[1] : round_up(shape[1], column_unit<R>);
  const dims<5> padded{shape[0] * columns, shape[2], shape[3], shape[4], shape[5]};
  const filter_layout<R, host_space> layout(padded);
  const view<R, 5> room({}, ctx.memory.take<R>(layout.size), padded, layout.strides);
  if (!whole_vectors) std::fill_n(room.data(), layout.size, R{});
  const view<R, 6> copy = split_axis(room, 0, shape[0], columns).slice(1, 0, shape[1]);
  if (copy.size() > 0) weight.fill(ctx, {}, copy);
  return copy;
}

template <class R>
void sparse_conv_kernels<R>::convolve(context& ctx, const index_lists<>& lists,
                                      const source<R, 2>& values, const source<R, 6>& weight,
                                      bool packed, const sink<R, 2>& out) {
  if (product(out.shape) == 0) return;
  const workspace::scope scope(ctx.memory);
  const int64_t groups = weight.shape[0];
  const int64_t columns = weight.shape[1];
  const int64_t depth = weight.shape[5];
  const pitched<const R> rows = readable_rows(ctx, values, values.shape[1]);
  const view<const R, 6> filter = filter_columns(ctx, weight, packed);
  const dims<3> kernel{weight.shape[2], weight.shape[3], weight.shape[4]};
  auto* const tap_offsets = ctx.memory.take<int64_t>(product(kernel));
  int64_t taps = 0;
  for_each_position(box<3>{{}, kernel}, [&](const dims<3>& at) {
    tap_offsets[taps++] = dot(at, {filter.stride(2), filter.stride(3), filter.stride(4)});
  });
  const int64_t pair_count = lists.first_slot(lists.count());
  if (is_depthwise(groups, columns, depth)) {
    const auto add_up = kernel_for(ctx, baseline::depthwise_rows<R>, avx2::depthwise_rows<R>);
    const view<const R, 2> operand({}, rows.data, values.shape, {rows.pitch, 1});
    const int64_t work = 1 + pair_count / lists.count();
    // Rows that fill a vector spill nothing, so they can be summed where they belong.
    if (out.stores_unchanged() && out.strides == row_major(out.shape) && groups >= column_unit<R>) {
      return for_each_range(ctx, lists.count(), 64, work * groups, [&](int64_t first, int64_t end) {
        add_up(lists, operand, filter.data(), tap_offsets, {{first, 0}, {end - first, groups}},
               out.at({first, 0}));
      });
    }
    return produce_tiles(ctx, out, work, [&](const box<2>& part, R* tile) {
      add_up(lists, operand, filter.data(), tap_offsets, part, tile);
    });
  }

  // Long blocks fill their tiles better, and reuse each tap's weights more.
  constexpr int64_t shares = 4;
  constexpr int64_t block_columns = 8 * column_unit<R>;
  const int64_t block_rows =
      ctx.threads == 1
          ? 512
          : std::clamp<int64_t>(ceil_div(lists.count(), shares * ctx.threads), 128, 512);
  const int64_t pitch = std::min(round_up(columns, column_unit<R>), block_columns);
  // The groups of a block share its sorted pairs, and then its sums in turn.
  const tiling<3> blocks({lists.count(), groups, columns},
                         {block_rows, ceil_div(block_columns, columns), block_columns});
  const team crew(ctx, blocks.count(),
                  product(out.shape) + pair_count * (depth * out.shape[1] / 64 + 4));
  const tap_pairs pairs(crew, lists, values.shape[0], taps, blocks.tile()[0]);
  const auto scratch = crew.scratch<R>(blocks.tile()[0] * pitch);
  const auto kernels = matrix_kernels<R>::of(ctx);
  crew.run([&](int worker, int64_t task) {
    const box<3> part = blocks[task];
    R* const sums = scratch[worker];
    pairs.sort(worker, part.origin[0], part.origin[0] + part.shape[0], row_pair{rows.pitch, pitch});
    for (int64_t group = part.origin[1]; group < part.origin[1] + part.shape[1]; ++group) {
      std::fill_n(sums, part.shape[0] * pitch, R{});
      const auto add_tap = [&](int64_t tap, const row_pair* listed, int64_t count) {
        const R* const weights =
            filter.data() + group * filter.stride(0) + tap_offsets[tap] + part.origin[2];
        kernels.add_products(listed, count, rows.data + group * depth, {weights, filter.stride(5)},
                             sums, depth, part.shape[2]);
      };
      if (depth > 0) pairs.for_each_tap(worker, add_tap);
      out.write({part.origin[0], group * columns + part.origin[2]},
                {{}, sums, {part.shape[0], part.shape[2]}, {pitch, 1}});
    }
  });
}

template <class R>
void sparse_conv_kernels<R>::weight_gradient(context& ctx, const index_lists<>& lists,
                                             int64_t groups, const source<R, 2>& values,
                                             const source<R, 2>& upstream,
                                             const sink<R, 5>& d_weight) {
  const dims<5>& shape = d_weight.shape;
  if (product(shape) == 0) return;
  const workspace::scope scope(ctx.memory);
  const bool depthwise = is_depthwise(groups, shape[0] / groups, shape[4]);
  if (depthwise) groups = 1;
  const int64_t columns = shape[0] / groups;
  const int64_t depth = shape[4];
  const int64_t taps = shape[1] * shape[2] * shape[3];
  const int64_t padded = round_up(columns, column_unit<R>);
  const pitched<const R> rows = readable_rows(
      ctx, values, depthwise ? padded : (groups - 1) * depth + std::max(depth, least_depth));
  const pitched<const R> gradients = readable_rows(ctx, upstream, (groups - 1) * columns + padded);
  // A tap's sums have a row for each channel of each group.
  const filter_layout<R, host_space> layout(
      {columns, shape[1], shape[2], shape[3], groups * depth});
  const int64_t pitch = layout.strides[4];
  const int64_t tap_size = groups * depth * pitch;

  // The parts' sums take no more memory than the rows do.
  constexpr int64_t block_rows = 512;
  const int64_t blocks = ceil_div(lists.count(), block_rows);
  const int64_t parts = std::clamp<int64_t>(
      std::min(blocks / 2, lists.count() * (values.shape[1] + shape[0]) / layout.size), 1, 64);
  // Dealing out the taps too changes no sum.
  const int64_t hands =
      ctx.threads == 1 || depthwise ? 1 : std::min(taps, ceil_div(int64_t{3} * ctx.threads, parts));
  R* const sums = ctx.memory.take<R>(parts * layout.size);
  const team crew(ctx, parts * hands,
                  lists.first_slot(lists.count()) * (depth * shape[0] / 64 + 4));
  const tap_pairs pairs(crew, lists, values.shape[0], taps, block_rows);
  const auto kernels = matrix_kernels<R>::of(ctx);
  const auto add_depthwise =
      kernel_for(ctx, baseline::add_depthwise_products<R>, avx2::add_depthwise_products<R>);
  crew.run([&](int worker, int64_t task) {
    const int64_t part = task / hands;
    const int64_t hand = task % hands;
    R* const own = sums + part * layout.size;
    for (int64_t tap = hand; tap < taps; tap += hands)
      std::fill_n(own + tap * tap_size, tap_size, R{});
    for (int64_t block = blocks * part / parts; block < blocks * (part + 1) / parts; ++block) {
      const int64_t first = block * block_rows;
      const int64_t end = std::min(first + block_rows, lists.count());
      if (depthwise) {
        add_depthwise(lists, first, end, rows, values.shape[0], gradients, {own, pitch}, padded);
        continue;
      }
      pairs.sort(worker, first, end, row_pair{rows.pitch, gradients.pitch});
      pairs.for_each_tap(worker, [&](int64_t tap, const row_pair* listed, int64_t count) {
        for (int64_t group = 0; group < groups && tap % hands == hand; ++group) {
          kernels.add_outer_products(
              listed, count, rows.data + group * depth, gradients[first] + group * columns,
              {own + tap * tap_size + group * depth * pitch, pitch}, depth, columns);
        }
      });
    }
  });
  for_each_range(ctx, taps, 1, parts * tap_size, [&](int64_t tap, int64_t) {
    R* const total = sums + tap * tap_size;
    for (int64_t part = 1; part < parts; ++part)
      add_row(total, total + part * layout.size, tap_size);
    const dims<3> at = unravel(tap, dims<3>{shape[1], shape[2], shape[3]});
    for (int64_t group = 0; group < groups; ++group) {
      d_weight.write(
          {group * columns, at[0], at[1], at[2], 0},
          {{}, total + group * depth * pitch, {columns, 1, 1, 1, depth}, layout.strides});
    }
  });
}

}  // namespace strida::detail::STRIDA_CPU
