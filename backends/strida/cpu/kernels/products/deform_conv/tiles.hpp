#pragma once

// What both passes share. A tile is a run of the output's positions, in row-major order.

#include <algorithm>
#include <strida/cpu/kernels/products/deform_conv/interface.hpp>
#include <strida/cpu/primitives/matrix_tile.hpp>
#include <strida/cpu/primitives/weighted_gather.hpp>

namespace strida::detail::STRIDA_CPU {

/// A multiple of the matrix tile's heights.
inline constexpr int64_t tile_positions = 96;

/// A tile's samples. Pixel -1 stands for those outside, and the weights include the mask.
template <class R>
struct deformed_samples : tap_table<R, 4, tile_positions, int64_t> {
  deformed_point<R> point[tile_positions];
  R mask[tile_positions];
};

/// A piece of a pixel's channels is followed by the next piece, so its last vector spills.
template <class R>
struct sample_kernels {
  using table = deformed_samples<R>;
  static constexpr last_vector spills = last_vector::spills;
  const context& ctx;
  decltype(&baseline::weighted_gather<R, table>) gather =
      kernel_for(ctx, baseline::weighted_gather<R, table>, avx2::weighted_gather<R, table>);
  decltype(&baseline::weighted_scatter<R, table>) scatter = kernel_for(
      ctx, baseline::weighted_scatter<R, table, spills>, avx2::weighted_scatter<R, table, spills>);
  decltype(&baseline::tap_dots<R, table>) dots =
      kernel_for(ctx, baseline::tap_dots<R, table, spills>, avx2::tap_dots<R, table, spills>);
};

/// One tap's samples for the channels of one offset group, at `count` positions from `first` on.
/// Pixels are counted from `first_image`.
template <class R>
[[gnu::noinline]] void list_samples(const deform_inputs<R>& given, int64_t group, int64_t tap,
                                    int64_t first, int64_t count, int64_t first_image,
                                    deformed_samples<R>& samples) {
  const deform_conv_op op = given.op;
  R moves[2][tile_positions];
  const int64_t channel = group * op.taps() + tap;
  given.offset.fill_rows({{first, 2 * channel}, {count, 2}}, moves[0], {1, tile_positions});
  given.mask.fill_rows({{first, channel}, {count, 1}}, samples.mask, {1, tile_positions});
  const dims<2> start = op.start_of(tap);
  dims<3> at = unravel(first, op.positions());
  for (int64_t i = 0; i < count; ++i) {
    const deformed_point<R> point = op.point(start, at[1], at[2], moves[0][i], moves[1][i]);
    samples.point[i] = point;
    STRIDA_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      samples.pixel[corner][i] = op.pixel(at[0] - first_image, point, corner);
      samples.weight[corner][i] = samples.mask[i] * point.weight(corner);
    }
    for (int axis = 2; ++at[axis] == op.output[axis + 1] && axis > 0; --axis) at[axis] = 0;
  }
}

/// Calls visit(number, first, count) for the pieces of the channels [first, end) that lie in one of
/// the consecutive groups of `size`.
template <class Visit>
void for_each_piece(int64_t first, int64_t end, int64_t size, const Visit& visit) {
  while (first < end) {
    const int64_t count = std::min(end - first, size - first % size);
    visit(first / size, first, count);
    first += count;
  }
}

inline const row_pair* pairs_in_step(context& ctx, row_pair pitches) {
  auto* const pairs = ctx.memory.take<row_pair>(tile_positions);
  for (int64_t i = 0; i < tile_positions; ++i) pairs[i] = {i * pitches.first, i * pitches.second};
  return pairs;
}

template <class R>
R* take_zeros(context& ctx, int64_t count) {
  R* const data = ctx.memory.take<R>(count);
  for_each_range(ctx, count, 1 << 16, 1,
                 [data](int64_t begin, int64_t end) { std::fill(data + begin, data + end, R{}); });
  return data;
}

/// The weights as (tap, channel within its group, filter), with each group's filters padded to
/// whole vectors.
template <class R>
struct filters_by_channel {
  const deform_conv_op& op;
  int64_t group_pitch = round_up(op.filters_in_group(), column_unit<R>);
  int64_t pitch = odd_pitch<R>(op.groups * group_pitch);
  int64_t size = op.taps() * op.weight[1] * pitch;

  pitched<R> at(R* data, int64_t tap, int64_t channel) const {
    return {data + (tap * op.weight[1] + channel % op.weight[1]) * pitch +
                channel / op.weight[1] * group_pitch,
            pitch};
  }

  view<R, 4> of_group(R* data, int64_t group) const {
    const int64_t tap_pitch = op.weight[1] * pitch;
    return {{},
            data + group * group_pitch,
            {op.filters_in_group(), op.weight[1], op.weight[2], op.weight[3]},
            {1, pitch, op.weight[3] * tap_pitch, tap_pitch}};
  }
};

template <class R>
void fill_group(context& ctx, const deform_inputs<R>& given, int64_t group,
                const view<R, 4>& tile) {
  given.weight.fill(ctx, {group * given.op.filters_in_group(), 0, 0, 0}, tile);
}

}  // namespace strida::detail::STRIDA_CPU
