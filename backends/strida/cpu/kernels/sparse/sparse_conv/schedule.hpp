#pragma once

// A task owns a block of the result's rows, and adds one product to it for each tap. The weights'
// gradient is summed in parts that depend only on the shapes, and the parts are added in order.

#include <algorithm>
#include <strida/cpu/kernels/sparse/sparse_conv/interface.hpp>
#include <strida/cpu/kernels/sparse/sparse_conv/tap_pairs.hpp>
#include <strida/cpu/primitives/rows.hpp>

namespace strida::detail::STRIDA_CPU {

/// The weights with their first axis contiguous, and readable in whole vectors.
template <class R>
view<const R, 5> filter_columns(context& ctx, const source<R, 5>& weight, bool packed) {
  const dims<5>& shape = weight.shape;
  const bool whole_vectors = weight.strides[0] == 1 && shape[0] % column_unit<R> == 0;
  if (weight.memory != nullptr && (packed || whole_vectors))
    return {{}, weight.memory, shape, weight.strides};
  const filter_layout<R, host_space> layout(shape);
  const view<R, 5> copy({}, ctx.memory.take<R>(layout.size), shape, layout.strides);
  if (shape[0] % column_unit<R> != 0) std::fill_n(copy.data(), layout.size, R{});
  if (copy.size() > 0) weight.fill(ctx, {}, copy);
  return copy;
}

template <class R>
void sparse_conv_kernels<R>::convolve(context& ctx, const index_lists<>& lists,
                                      const source<R, 2>& values, const source<R, 5>& weight,
                                      bool packed, const sink<R, 2>& out) {
  if (product(out.shape) == 0) return;
  const workspace::scope scope(ctx.memory);
  const int64_t depth = values.shape[1];
  const pitched<const R> rows = readable_rows(ctx, values, depth);
  const view<const R, 5> filter = filter_columns(ctx, weight, packed);
  const dims<3> kernel{weight.shape[1], weight.shape[2], weight.shape[3]};
  auto* const tap_offsets = ctx.memory.take<int64_t>(product(kernel));
  int64_t taps = 0;
  for_each_position(box<3>{{}, kernel}, [&](const dims<3>& at) {
    tap_offsets[taps++] = dot(at, {filter.stride(1), filter.stride(2), filter.stride(3)});
  });

  // Long blocks fill their tiles better, and reuse each tap's weights more.
  constexpr int64_t shares = 4;
  const int64_t block_rows =
      ctx.threads == 1
          ? 512
          : std::clamp<int64_t>(ceil_div(lists.count(), shares * ctx.threads), 128, 512);
  const tiling<2> blocks(out.shape, {block_rows, 8 * column_unit<R>});
  const int64_t pitch = round_up(blocks.tile()[1], column_unit<R>);
  const team crew(
      ctx, blocks.count(),
      product(out.shape) + lists.first_slot(lists.count()) * (depth * out.shape[1] / 64 + 4));
  const tap_pairs pairs(crew, lists, values.shape[0], taps, blocks.tile()[0]);
  const auto scratch = crew.scratch<R>(blocks.tile()[0] * pitch);
  const auto kernels = matrix_kernels<R>::of(ctx);
  crew.run([&](int worker, int64_t task) {
    const box<2> part = blocks[task];
    R* const sums = scratch[worker];
    std::fill_n(sums, part.shape[0] * pitch, R{});
    const auto add_tap = [&](int64_t tap, const row_pair* listed, int64_t count) {
      kernels.add_products(listed, count, rows.data,
                           {filter.data() + tap_offsets[tap] + part.origin[1], filter.stride(4)},
                           sums, depth, part.shape[1]);
    };
    if (depth > 0) {
      pairs.for_each_tap(worker, part.origin[0], part.origin[0] + part.shape[0],
                         {rows.pitch, pitch}, add_tap);
    }
    out.write(part.origin, {{}, sums, part.shape, {pitch, 1}});
  });
}

template <class R>
void sparse_conv_kernels<R>::weight_gradient(context& ctx, const index_lists<>& lists,
                                             const source<R, 2>& values,
                                             const source<R, 2>& upstream,
                                             const sink<R, 5>& d_weight) {
  const dims<5>& shape = d_weight.shape;
  if (product(shape) == 0) return;
  const workspace::scope scope(ctx.memory);
  const int64_t columns = shape[0];
  const int64_t depth = shape[4];
  const int64_t taps = shape[1] * shape[2] * shape[3];
  const pitched<const R> rows = readable_rows(ctx, values, std::max(depth, least_depth));
  const pitched<const R> gradients =
      readable_rows(ctx, upstream, round_up(columns, column_unit<R>));
  const filter_layout<R, host_space> layout(shape);
  const int64_t pitch = layout.strides[4];

  // The parts' sums take no more memory than the rows do.
  constexpr int64_t block_rows = 512;
  const int64_t blocks = ceil_div(lists.count(), block_rows);
  const int64_t parts = std::clamp<int64_t>(
      std::min(blocks / 2, lists.count() * (depth + columns) / layout.size), 1, 64);
  // Dealing out the taps too changes no sum.
  const int64_t hands =
      ctx.threads == 1 ? 1 : std::min(taps, ceil_div(int64_t{3} * ctx.threads, parts));
  R* const sums = ctx.memory.take<R>(parts * layout.size);
  const team crew(ctx, parts * hands, lists.first_slot(lists.count()) * (depth * columns / 64 + 4));
  const tap_pairs pairs(crew, lists, values.shape[0], taps, block_rows);
  const auto kernels = matrix_kernels<R>::of(ctx);
  crew.run([&](int worker, int64_t task) {
    const int64_t part = task / hands;
    const int64_t hand = task % hands;
    R* const own = sums + part * layout.size;
    for (int64_t tap = hand; tap < taps; tap += hands)
      std::fill_n(own + tap * depth * pitch, depth * pitch, R{});
    for (int64_t block = blocks * part / parts; block < blocks * (part + 1) / parts; ++block) {
      const int64_t first = block * block_rows;
      pairs.for_each_tap(worker, first, std::min(first + block_rows, lists.count()),
                         {rows.pitch, gradients.pitch},
                         [&](int64_t tap, const row_pair* listed, int64_t count) {
                           if (tap % hands != hand) return;
                           kernels.add_outer_products(
                               listed, count, rows.data, gradients.data + first * gradients.pitch,
                               {own + tap * depth * pitch, pitch}, depth, columns);
                         });
    }
  });
  for_each_range(ctx, taps, 1, parts * depth * pitch, [&](int64_t tap, int64_t) {
    R* const total = sums + tap * depth * pitch;
    for (int64_t part = 1; part < parts; ++part)
      add_row(total, total + part * layout.size, depth * pitch);
    const dims<3> at = unravel(tap, dims<3>{shape[1], shape[2], shape[3]});
    d_weight.write({0, at[0], at[1], at[2], 0},
                   {{}, total, {columns, 1, 1, 1, depth}, layout.strides});
  });
}

}  // namespace strida::detail::STRIDA_CPU
