// grid_sample on volumes with many channels. The input's voxels are packed, with one more for the
// taps outside. A table lists the taps of a chunk of points.

inline constexpr int volume_points = 256;

template <class R>
struct volume_taps : tap_table<R, 8, volume_points> {
  using V = wide<R>;

  R derivative[3][8][volume_points];  // of the weights, by x, y and z
  R coordinates[3][volume_points];

  /// The coordinates, as a box of the grid.
  view<R, 5> as_points(const box<5>& chunk) {
    return planar_view(coordinates[0], chunk.shape, 4, volume_points);
  }

  /// Lists the points of a box of the grid, and returns their number.
  template <bool Derivatives>
  [[gnu::noinline]] int64_t fill(const sample_volume_op<R>& op, const source<R, 5>& grid,
                                 const box<5>& chunk) {
    using words = rebind<std::uint32_t, V>;
    const int64_t count = product(chunk.shape) / 3;
    grid.fill(chunk.origin, as_points(chunk));
    for (int64_t first = 0; first < count; first += lanes<R>) {
      axis_taps<V, 2> along[3];
      words offset[3][2];
      rebind<int32_t, V> inside[3][2];
      unsigned stride = 1;
      STRIDA_NO_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        const auto length = static_cast<unsigned>(op.axes[axis].length);
        along[axis] = linear_or_nearest(
            op.axes[axis], keep(first_lanes<V>(count - first), load<V>(coordinates[axis] + first)),
            op.nearest);
        STRIDA_UNROLL
        for (int k = 0; k < 2; ++k) {
          const auto index = as<words>(to_int(along[axis].index[k]));
          inside[axis][k] = index < (op.nearest && k > 0 ? 0 : length);
          offset[axis][k] = index * stride;
        }
        stride *= length;
      }
      STRIDA_UNROLL
      for (int tap = 0; tap < 8; ++tap) {
        const int x = tap & 1, y = tap >> 1 & 1, z = tap >> 2;
        store_bits(this->pixel[tap] + first, (inside[0][x] & inside[1][y] & inside[2][z])
                                                 ? offset[0][x] + offset[1][y] + offset[2][z]
                                                 : splat<words>(stride));
        const V across = along[1].weight[y] * along[2].weight[z];
        store(this->weight[tap] + first, along[0].weight[x] * across);
        if constexpr (Derivatives) {
          store(derivative[0][tap] + first, along[0].derivative[x] * across);
          store(derivative[1][tap] + first,
                along[0].weight[x] * along[1].derivative[y] * along[2].weight[z]);
          store(derivative[2][tap] + first,
                along[0].weight[x] * along[1].weight[y] * along[2].derivative[z]);
        }
      }
    }
    return count;
  }

  /// Puts each point's gradient in the place of its coordinates. `upstream` has whole vectors of
  /// points.
  [[gnu::noinline]] void differentiate(int64_t count, pitched<const R> voxels,
                                       pitched<const R> upstream) {
    R dots[volume_points][8];
    tap_dots(*this, round_up(count, lanes<R>), voxels, voxels.pitch, upstream, dots);
    for (int64_t first = 0; first < count; first += lanes<R>) {
      V by_tap[8];
      transpose_dots(dots + first, by_tap);
      for (int axis = 0; axis < 3; ++axis) {
        V factors[8];
        STRIDA_UNROLL
        for (int tap = 0; tap < 8; ++tap) factors[tap] = load<V>(derivative[axis][tap] + first);
        store(coordinates[axis] + first, weighted_sum(by_tap, factors));
      }
    }
  }
};

/// The boxes of one volume's grid.
inline tiling<5> volume_chunks(dims<5> grid) {
  grid[0] = 1;
  return tiling<5>::of_size(grid, int64_t{3} * volume_points);
}

/// Packs each volume in turn, and calls visit(table, voxels, chunk, tile).
template <class R, class Visit>
void for_each_volume_chunk(context& ctx, const source<R, 5>& in, const dims<5>& grid,
                           const Visit& visit) {
  constexpr int64_t batch = 16;
  const tiling<5> chunks = volume_chunks(grid);
  const int64_t count = plane_size(in.shape);
  const int64_t pitch = round_up(in.shape[1], lanes<R>);
  const team crew(ctx, chunks.count(), 8 * pitch * volume_points * chunks.count(), batch);
  const auto tables = crew.scratch<volume_taps<R>>(1);
  const auto tiles = crew.scratch<R>(volume_points * pitch);
  std::fill(tiles[0], tiles[crew.size()], R{});
  const pitched<R> voxels{ctx.memory.take<R>((count + 1) * pitch), pitch};
  std::fill(voxels[pitch == in.shape[1] ? count : 0], voxels[count + 1], R{});
  dims<5> volume = in.shape;
  volume[0] = 1;
  for (dims<5> origin{}; origin[0] < in.shape[0]; ++origin[0]) {
    const workspace::scope scope(ctx.memory);
    in.fill(ctx, origin, interleaved_view(voxels.data, volume, pitch));
    crew.run([&](int worker, int64_t task) {
      visit(*tables[worker], voxels, chunks[task].moved_by(origin), {tiles[worker], pitch});
    });
  }
}

template <class R>
void sample_volume(context& ctx, const sample_volume_op<R>& op, const source<R, 5>& in,
                   const source<R, 5>& grid, const sink<R, 5>& out) {
  const auto sample = [&](volume_taps<R>& taps, pitched<const R> voxels, const box<5>& chunk,
                          pitched<R> tile) {
    weighted_gather(taps, taps.template fill<false>(op, grid, chunk), voxels, tile.pitch, tile);
    const box<5> part = values_of(chunk, 0, in.shape[1]);
    out.write(part.origin, interleaved_view(tile.data, part.shape, tile.pitch));
  };
  for_each_volume_chunk(ctx, in, grid.shape, sample);
}

template <class R>
void volume_grid_gradient(context& ctx, const sample_volume_op<R>& op, const source<R, 5>& in,
                          const source<R, 5>& upstream, const source<R, 5>& grid,
                          const sink<R, 5>& d_grid) {
  const auto differentiate = [&](volume_taps<R>& taps, pitched<const R> voxels, const box<5>& chunk,
                                 pitched<R> tile) {
    const box<5> part = values_of(chunk, 0, in.shape[1]);
    upstream.fill(part.origin, interleaved_view(tile.data, part.shape, tile.pitch));
    taps.differentiate(taps.template fill<true>(op, grid, chunk), voxels, tile);
    d_grid.write(chunk.origin, taps.as_points(chunk));
  };
  for_each_volume_chunk(ctx, in, grid.shape, differentiate);
}

/// A task owns a block of channels of one volume, and adds the points in order.
template <class R>
void volume_gradient(context& ctx, const sample_volume_op<R>& op, const source<R, 5>& upstream,
                     const source<R, 5>& grid, const sink<R, 5>& d_input) {
  constexpr int64_t pitch = lanes<R>;
  const dims<5>& shape = d_input.shape;
  const tiling<5> chunks = volume_chunks(grid.shape);
  const tiling<5> tasks(shape, {1, pitch, shape[2], shape[3], shape[4]});
  const team crew(ctx, tasks.count(), 8 * product(upstream.shape));
  const auto sums = crew.scratch<R>((plane_size(shape) + 1) * pitch);
  const auto tables = crew.scratch<volume_taps<R>>(1);
  const auto tiles = crew.scratch<R>(volume_points * pitch);
  crew.run([&](int worker, int64_t task) {
    const auto [at, size] = tasks[task];
    std::fill_n(sums[worker], sums.pitch, R{});
    std::fill_n(tiles[worker], tiles.pitch, R{});
    for (int64_t index = 0; index < chunks.count(); ++index) {
      const box<5> chunk = chunks[index].moved_by({at[0], 0, 0, 0, 0});
      const int64_t count = tables[worker]->template fill<false>(op, grid, chunk);
      const box<5> part = values_of(chunk, at[1], size[1]);
      upstream.fill(part.origin, interleaved_view(tiles[worker], part.shape, pitch));
      weighted_scatter<R>(*tables[worker], count, {sums[worker], pitch}, pitch,
                          {tiles[worker], pitch});
    }
    d_input.write(at, interleaved_view(sums[worker], size, pitch));
  });
}
