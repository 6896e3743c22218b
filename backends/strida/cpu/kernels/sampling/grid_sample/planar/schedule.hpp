#pragma once

#include <algorithm>
#include <strida/cpu/engine/processor.hpp>
#include <strida/cpu/kernels/sampling/grid_sample/planar/chunks.hpp>
#include <strida/cpu/primitives/bilinear.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/sampling/grid_sample/planar/list.inl"
#define STRIDA_CPU_WITH_AVX512
#include <strida/cpu/simd/each_set.inl>
#define STRIDA_CPU_KERNELS "strida/cpu/kernels/sampling/grid_sample/planar/blocks.inl"
#define STRIDA_CPU_WITH_AVX512
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

inline constexpr int64_t planar_channel_block = 8;
inline constexpr int64_t chunks_per_task = 8;

template <class R, int D>
point_chunks<R, D> chunks_of(context& ctx, planar_rule<R, D> rule, const source<R, D + 2>& grid,
                             int64_t most_images, int64_t image_stride) {
  return {ctx,
          kernel_for(ctx, baseline::list_points<R, D>, avx2::list_points<R, D>,
                     avx512::list_points<R, D>),
          rule,
          grid,
          most_images,
          image_stride};
}

/// The widest set's kernels use its gather instructions.
inline context with_quick_gathers(const context& ctx) {
  return this_processor().has_quick_gathers ? ctx : ctx.at_most(cpu::instruction_set::avx2);
}

/// Whether most of the points miss the cache.
template <class T, int Rank>
bool is_sparse(const view<const T, Rank>& input, const dims<Rank>& out) {
  return input.size() * int64_t{sizeof(T)} > 2 * l2_tile_bytes &&
         plane_size(input.shape()) > 24 * plane_size(out);
}

/// A chunk's upstream gradient, in whole vectors.
template <class R, int D>
pitched<const R> read_upstream(const source<R, D + 2>& upstream, const box<D + 2>& part,
                               int64_t count, R* scratch) {
  const auto tile = planar_view(scratch, part.shape, 1, chunk_pitch);
  dims<D + 2> last = part.origin;
  last[1] += part.shape[1] - 1;
  if (upstream.lends(tile, 1U << 1U) && may_read_whole_vectors(upstream, last, count, 16))
    return {upstream.memory + dot(part.origin, upstream.strides), upstream.strides[1]};
  upstream.fill(part.origin, tile);
  return {scratch, chunk_pitch};
}

/// While an image's chunk number `index` is sampled, fetches that share of the next image, if the
/// image fits in the cache and the points will touch most of it.
template <class T, int Rank>
lookahead next_image(const view<const T, Rank>& input, int64_t n, int64_t index, int64_t chunks) {
  const int64_t bytes = input.stride(0) * int64_t{sizeof(T)};
  const int64_t share = round_up(ceil_div(std::max<int64_t>(bytes, 0), chunks), cache_line);
  if (chunks == 1 || n + 1 == input.extent(0) || input.extent(1) > planar_channel_block ||
      bytes <= 0 || bytes > l2_tile_bytes || share > chunk_points * int64_t{cache_line} / 2)
    return {};
  return {reinterpret_cast<const std::byte*>(input.data()) + (n + 1) * bytes + index * share, 1,
          share, 0, chunk_points / 32};
}

template <class T, int D>
void planar_kernels<T, D>::forward(context& ctx, planar_rule<R, D> rule,
                                   const view<const T, rank>& input, const source<R, rank>& grid,
                                   const sink<R, rank>& out) {
  const workspace::scope scope(ctx.memory);
  const auto kernel = kernel_for(with_quick_gathers(ctx), baseline::sample_blocks<T, R, D>,
                                 avx2::sample_blocks<T, R, D>, avx512::sample_blocks<T, R, D>);
  const auto chunks = chunks_of(ctx, rule, grid, chunk_points, input.stride(0));
  const pixel_frame<D> frame(input.shape(), input.strides());
  const bool sparse = is_sparse(input, out.shape);
  const tiling<3> tasks({chunks.groups(), out.shape[1], chunks.per_group()},
                        {1, planar_channel_block, chunks_per_task});
  const team crew(ctx, tasks.count(), 4 * product(out.shape));
  const auto tables = crew.scratch<point_table<R, D>>(1);
  const auto tiles = crew.scratch<R>(chunk_pitch * tasks.tile()[1]);
  crew.run([&](int worker, int64_t task) {
    const auto [at, size] = tasks[task];
    for (int64_t index = at[2]; index < at[2] + size[2]; ++index) {
      const box<rank> chunk = chunks.at(at[0], index);
      const int64_t count = chunks.list(chunk, frame, false, false, *tables[worker]);
      const box<rank> part = values_of(chunk, at[1], size[1]);
      const auto tile = planar_view(tiles[worker], part.shape, 1, chunk_pitch);
      const bool in_place = !out.stream && out.holds(tile, 1U << 1U);
      const T* const image =
          input.data() + part.origin[0] * input.stride(0) + at[1] * input.stride(1);
      for (int64_t channel = 0; channel < size[1]; ++channel) {
        kernel({*tables[worker], count, frame, sparse}, rule.nearest,
               image + channel * input.stride(1),
               in_place ? out.at(part.origin) + channel * out.strides[1]
                        : tile.data() + channel * chunk_pitch,
               channel == 0 ? next_image(input, part.origin[0], index, chunks.per_group())
                            : lookahead());
      }
      if (!in_place) out.write(part.origin, tile);
    }
  });
}

/// A task owns its points, and adds up the blocks of channels in order.
template <class T, int D>
void planar_kernels<T, D>::grid_gradient(context& ctx, planar_rule<R, D> rule,
                                         const view<const T, rank>& input,
                                         const source<R, rank>& upstream,
                                         const source<R, rank>& grid, const sink<R, rank>& d_grid) {
  const workspace::scope scope(ctx.memory);
  const auto kernel =
      kernel_for(with_quick_gathers(ctx), baseline::grid_gradient_of_blocks<T, R, D>,
                 avx2::grid_gradient_of_blocks<T, R, D>, avx512::grid_gradient_of_blocks<T, R, D>);
  const auto chunks = chunks_of(ctx, rule, grid, chunk_points, input.stride(0));
  const pixel_frame<D> frame(input.shape(), input.strides());
  const bool sparse = is_sparse(input, upstream.shape);
  const team crew(ctx, chunks.groups() * chunks.per_group(), 4 * product(upstream.shape));
  const auto tables = crew.scratch<point_table<R, D>>(1);
  const auto tiles = crew.scratch<R>(chunk_pitch * planar_channel_block);
  crew.run([&](int worker, int64_t task) {
    const box<rank> chunk = chunks.at(0, task);
    const int64_t count = chunks.list(chunk, frame, true, false, *tables[worker]);
    // The coordinates have served, and make room for their gradient.
    R* const sums = tables[worker]->coordinates[0];
    std::fill_n(sums, D * chunk_pitch, R{});
    for (int64_t channel = 0; channel < input.extent(1); channel += planar_channel_block) {
      const int64_t channels = std::min(planar_channel_block, input.extent(1) - channel);
      const auto g =
          read_upstream<R, D>(upstream, values_of(chunk, channel, channels), count, tiles[worker]);
      const T* const image =
          input.data() + chunk.origin[0] * input.stride(0) + channel * input.stride(1);
      for (int64_t i = 0; i < channels; ++i)
        kernel({*tables[worker], count, frame, sparse}, image + i * input.stride(1), g[i], sums);
    }
    d_grid.write(chunk.origin, planar_view(sums, chunk.shape, D + 1, chunk_pitch));
  });
}

/// A task owns some planes of the gradient. If those are fewer than the threads, it owns a slab.
template <class T, int D>
void planar_kernels<T, D>::input_gradient(context& ctx, planar_rule<R, D> rule,
                                          const source<R, rank>& upstream,
                                          const source<R, rank>& grid,
                                          const sink<R, rank>& d_input) {
  const workspace::scope scope(ctx.memory);
  const auto kernel =
      kernel_for(ctx, baseline::scatter_to_blocks<R, D>, avx2::scatter_to_blocks<R, D>);
  const dims<rank>& shape = d_input.shape;
  const bool in_place = sums_in_place(d_input);
  const int64_t fitting =
      std::max<int64_t>(l2_tile_bytes / int64_t{sizeof(R)} / plane_size(shape), 1);
  dims<rank> most = shape;
  most[1] = std::min({fitting, planar_channel_block, shape[1]});
  const dims<rank> strides = in_place ? d_input.strides : row_major(most);
  const auto chunks = chunks_of(ctx, rule, grid, fitting / most[1], strides[0]);
  most[0] = chunks.images();
  const int64_t work = 4 * product(upstream.shape) + product(shape);
  const int64_t jobs = tiling<rank>(shape, most).count();
  most[2] = ceil_div(shape[2], ceil_div(team::size_for(ctx, jobs * shape[2], work), jobs));
  const tiling<rank> tasks(shape, most);
  const team crew(ctx, tasks.count(), work);
  const auto tables = crew.scratch<point_table<R, D>>(1);
  const auto tiles = crew.scratch<R>(chunk_pitch * most[1]);
  const auto scratch =
      crew.scratch<R>(in_place ? 0 : reach_of(view<R, rank>({}, nullptr, most, strides)).high + 1);
  crew.run([&](int worker, int64_t task) {
    const auto [at, size] = tasks[task];
    R* const sums = in_place ? d_input.at(at) : scratch[worker];
    const int64_t plane = plane_size(size);
    if (strides[1] == plane && strides[0] == plane * size[1]) {
      std::fill_n(sums, product(size), R{});
    } else {
      for_each_position(box<2>{{}, {size[0], size[1]}}, [&](const dims<2>& which) {
        std::fill_n(sums + which[0] * strides[0] + which[1] * strides[1], plane, R{});
      });
    }
    pixel_frame<D> frame(size, strides);
    frame.slab_start = static_cast<int32_t>(at[2]);
    for (int64_t index = 0; index < chunks.per_group(); ++index) {
      const box<rank> chunk = chunks.at(at[0] / most[0], index);
      const int64_t count = chunks.list(chunk, frame, false, size[2] < shape[2], *tables[worker]);
      kernel(*tables[worker], count, rule.nearest, frame, {sums, strides[1]}, size[1],
             read_upstream<R, D>(upstream, values_of(chunk, at[1], size[1]), count, tiles[worker]));
    }
    if (!in_place) d_input.write(at, view<R, rank>({}, sums, size, strides));
  });
}

}  // namespace strida::detail::STRIDA_CPU
