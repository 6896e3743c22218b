#pragma once

// Runs the gathering kernels over images, blocks of channels and chunks of points.

#include <algorithm>
#include <strida/cpu/kernels/sampling/grid_sample/chunks.hpp>

namespace strida::detail::STRIDA_CPU {

/// The input and the grid, as each worker's kernels read them under a plan.
template <class T, class R>
class input_reader {
 public:
  input_reader(context& ctx, const team& crew, const gather_plan& plan,
               const tap_listing<R>& listing, const view<const T, 4>& input,
               const source<T, 4>& copier)
      : method_(plan.method),
        resident_(plan.resident),
        input_(input),
        copier_(copier),
        listing_(listing),
        tables_(crew.scratch<std::byte>(listing.table_bytes)),
        pairs_(crew.scratch<R>(2 * max_chunk_points)),
        packed_(crew.scratch<T>(method_ == gather_method::packed
                                    ? input.extent(2) * input.extent(3) * plan.channel_block
                                    : 0)),
        zeros_(ctx.memory.take<T>(plan.channel_block + listing.lanes)) {
    std::fill_n(zeros_, plan.channel_block + listing.lanes, T(0));
  }

  /// Fetches the block of planes that follows the one at (n, channel), over `points` points.
  lookahead next_planes(int64_t n, int64_t channel, int64_t channels, int64_t points) const {
    channel += channels;
    if (channel == input_.extent(1)) channel = 0, ++n;
    const bool planar = input_.stride(3) == 1;
    const int64_t run = input_.extent(2) * input_.stride(2);
    const bool dense = input_.stride(2) == input_.extent(3) * (planar ? 1 : channels);
    if (!resident_ || !dense || n == input_.extent(0)) return {};
    return {&input_(n, channel, 0, 0), planar ? std::min(channels, input_.extent(1) - channel) : 1,
            run * int64_t{sizeof(T)}, input_.stride(1) * int64_t{sizeof(T)},
            ceil_div(points, listing_.lanes)};
  }

  image_planes<T> planes(int worker, int64_t n, int64_t channel, int64_t channels) const {
    const dims<4> shape{1, channels, input_.extent(2), input_.extent(3)};
    view<const T, 4> part({}, &input_(n, channel, 0, 0), shape, input_.strides());
    int64_t last_readable = highest<int32_t>;
    if (method_ == gather_method::packed) {
      const auto tile = interleaved_view(packed_[worker], shape, channels);
      copier_.fill({n, channel, 0, 0}, tile);
      std::fill_n(tile.data() + tile.size(), least_lanes<R>, T(0));
      part = tile;
    } else if (method_ == gather_method::across_channels && channels < least_lanes<R>) {
      last_readable = reach_of(input_).high - (part.data() - input_.data()) + 1 - least_lanes<R>;
    }
    return {part.data(),
            {static_cast<int32_t>(part.stride(3)), static_cast<int32_t>(part.stride(2))},
            {static_cast<int32_t>(shape[3]), static_cast<int32_t>(shape[2])},
            channels,
            part.stride(1),
            last_readable,
            !resident_,
            zeros_};
  }

  /// The table of taps in `image` for a chunk of image n's points.
  const void* list(int worker, const grid_sample_op<R>& op, const image_planes<T>& image,
                   const source<R, 4>& grid, int64_t n, const box<2>& chunk) const {
    listing_.fill(op, corners_in(image, listing_.taps), read_points(grid, n, chunk, pairs_[worker]),
                  product(chunk.shape), tables_[worker]);
    return tables_[worker];
  }

 private:
  gather_method method_;
  bool resident_;
  const view<const T, 4>& input_;
  const source<T, 4>& copier_;
  const tap_listing<R>& listing_;
  per_worker<std::byte> tables_;
  per_worker<R> pairs_;
  per_worker<T> packed_;
  T* zeros_;
};

/// Fetches the planes that `part` will be stored to. Stores retire in order, so those that missed
/// the cache would hold up the next chunk's tables.
template <class R>
lookahead destination_of(const sink<R, 4>& out, const box<4>& part, int64_t lanes) {
  const int64_t count = part.shape[2] * part.shape[3];
  const int64_t size = out.out.element_bytes;
  if (out.stream || out.strides[3] != 1 || (part.shape[2] > 1 && out.strides[2] != part.shape[3]))
    return {};
  return {out.out.data + dot(part.origin, out.strides) * size, part.shape[1], count * size,
          out.strides[1] * size, ceil_div(count, lanes)};
}

template <class T, class R>
void sample_in_chunks(context& ctx, const sample_passes<T, R>& passes, const grid_sample_op<R>& op,
                      const view<const T, 4>& input, const source<T, 4>& copier,
                      const source<R, 4>& grid, const sink<R, 4>& out) {
  const int64_t lanes = passes.listing.lanes;
  const gather_plan plan(input.shape(), input.strides(), out.shape, passes.listing.taps, sizeof(T),
                         sizeof(R));
  const int64_t jobs = out.shape[0] * ceil_div(out.shape[1], plan.channel_block);
  const tiling<3> tasks({out.shape[0], out.shape[1], plan.chunks.count()},
                        {1, plan.channel_block, plan.chunks_per_task(jobs, ctx.threads)});
  const team crew(ctx, tasks.count(), product(out.shape) * passes.listing.taps * 2);
  const input_reader<T, R> reader(ctx, crew, plan, passes.listing, input, copier);
  const int64_t pitch = round_up(product(plan.chunks.tile()), lanes);
  const auto tiles = crew.scratch<R>(pitch * plan.channel_block);
  crew.run([&](int worker, int64_t task) {
    const box<3> job = tasks[task];
    const image_planes<T> image = reader.planes(worker, job.origin[0], job.origin[1], job.shape[1]);
    R* const tile = tiles[worker];
    lookahead next =
        reader.next_planes(job.origin[0], job.origin[1], job.shape[1], out.shape[2] * out.shape[3]);
    for (int64_t index = job.origin[2]; index < job.origin[2] + job.shape[2]; ++index) {
      const box<2> chunk = plan.chunks[index];
      const box<4> part = chunk_box(job.origin[0], job.origin[1], image.channels, chunk);
      const int64_t count = product(chunk.shape);
      const void* const table = reader.list(worker, op, image, grid, job.origin[0], chunk);
      if (plan.method == gather_method::across_points) {
        passes.across_points(image, table, count, tile, pitch,
                             next_points(grid, job.origin[0], chunk, lanes),
                             destination_of(out, part, lanes));
        out.write(part.origin, planar_view(tile, part.shape, 1, pitch));
        continue;
      }
      if (!plan.resident) next = next_points(grid, job.origin[0], chunk, lanes);
      passes.across_channels(image, table, count, tile, next);
      out.write(part.origin, interleaved_view(tile, part.shape, image.channels));
    }
  });
}

/// A task owns its points, and adds up the blocks of channels in order.
template <class T, class R>
void grid_gradient_in_chunks(context& ctx, const grid_gradient_passes<T, R>& passes,
                             const grid_sample_op<R>& op, const view<const T, 4>& input,
                             const source<T, 4>& copier, const source<R, 4>& upstream,
                             const source<R, 4>& grid, const sink<R, 4>& d_grid) {
  const dims<4> shape = upstream.shape;
  const int64_t lanes = passes.listing.lanes;
  const gather_plan plan(input.shape(), input.strides(), shape, passes.listing.taps, sizeof(T),
                         sizeof(R));
  constexpr int64_t max_chunks_per_task = 512;
  const tiling<2> tasks(
      {shape[0], plan.chunks.count()},
      {1, std::min(plan.chunks_per_task(shape[0], ctx.threads), max_chunks_per_task)});
  const team crew(ctx, tasks.count(), product(shape) * passes.listing.taps * 2);
  const input_reader<T, R> reader(ctx, crew, plan, passes.listing, input, copier);
  const int64_t pitch = round_up(product(plan.chunks.tile()), lanes);
  const auto tiles = crew.scratch<R>(pitch * plan.channel_block);
  const auto sums = crew.scratch<R>(2 * pitch * tasks.tile()[1]);
  crew.run([&](int worker, int64_t task) {
    const box<2> job = tasks[task];
    const int64_t n = job.origin[0];
    for (int64_t channel = 0; channel < shape[1]; channel += plan.channel_block) {
      const image_planes<T> image =
          reader.planes(worker, n, channel, std::min(plan.channel_block, shape[1] - channel));
      lookahead next = reader.next_planes(n, channel, image.channels, shape[2] * shape[3]);
      for (int64_t index = 0; index < job.shape[1]; ++index) {
        const box<2> chunk = plan.chunks[job.origin[1] + index];
        const box<4> part = chunk_box(n, channel, image.channels, chunk);
        const int64_t count = product(chunk.shape);
        R* const sum = sums[worker] + 2 * pitch * index;
        if (channel == 0) std::fill_n(sum, 2 * pitch, R{});
        const void* const table = reader.list(worker, op, image, grid, n, chunk);
        if (plan.method == gather_method::across_points) {
          const auto g = upstream.read(part.origin,
                                       planar_view(tiles[worker], part.shape, 1, pitch), 1U << 1U);
          passes.across_points(image, table, count, g.data(), g.stride(1), sum,
                               next_points(grid, n, chunk, lanes));
        } else {
          const R* const g = read_interleaved(upstream, part, tiles[worker], lanes);
          if (!plan.resident) next = next_chunk(upstream, part, lanes);
          passes.across_channels(image, table, count, g, sum, next);
        }
        if (channel + image.channels < shape[1]) continue;
        d_grid.write({n, chunk.origin[0], chunk.origin[1], 0},
                     dense_view(sum, dims<4>{1, chunk.shape[0], chunk.shape[1], 2}));
      }
    }
  });
}

}  // namespace strida::detail::STRIDA_CPU
