// grid_sample on volumes with many channels. The input's voxels are packed, with one more for the
// taps outside. A table lists the taps of a chunk of points.

inline constexpr int volume_points = 256;

template <class R>
struct volume_taps : tap_table<R, 8, volume_points> {
  using V = wide<R>;

  R derivative[3][8][volume_points];  // of the weights, by x, y and z
  R coordinates[3][volume_points];

  /// The coordinates, as a part of a grid.
  view<R, 5> as_points(const dims<3>& size) {
    return planar_view(coordinates[0], dims<5>{1, size[0], size[1], size[2], 3}, 4, volume_points);
  }

  /// The points of a chunk of image `n`.
  template <bool Derivatives>
  [[gnu::noinline]] void fill(const sample_volume_op<R>& op, const source<R, 5>& grid, int64_t n,
                              const box<3>& chunk) {
    using words = rebind<std::uint32_t, V>;
    const int64_t count = product(chunk.shape);
    grid.fill({n, chunk.origin[0], chunk.origin[1], chunk.origin[2], 0}, as_points(chunk.shape));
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
          store(derivative[0][tap] + first, along[0].slope[x] * across);
          store(derivative[1][tap] + first,
                along[0].weight[x] * along[1].slope[y] * along[2].weight[z]);
          store(derivative[2][tap] + first,
                along[0].weight[x] * along[1].weight[y] * along[2].slope[z]);
        }
      }
    }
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

template <class R>
class volume_tasks {
 public:
  volume_tasks(const sample_volume_op<R>& op, const dims<5>& input, const source<R, 5>& grid)
      : op_(op),
        input_(input),
        grid_(grid),
        voxels_(input[2] * input[3] * input[4]),
        chunks_(tiling<3>::of_size({grid.shape[1], grid.shape[2], grid.shape[3]}, volume_points)) {}

  [[gnu::noinline]] void sample(context& ctx, const source<R, 5>& in, const sink<R, 5>& out) const {
    for_each_chunk(
        ctx, in,
        [&](table& taps, pitched<const R> voxels, int64_t n, const box<3>& chunk, pitched<R> tile) {
          taps.template fill<false>(op_, grid_, n, chunk);
          weighted_gather(taps, product(chunk.shape), voxels, voxels.pitch, tile);
          out.write(origin_of(n, 0, chunk),
                    as_voxels(tile.data, input_[1], chunk.shape, tile.pitch));
        });
  }

  [[gnu::noinline]] void grid_gradient(context& ctx, const source<R, 5>& in,
                                       const source<R, 5>& upstream,
                                       const sink<R, 5>& d_grid) const {
    for_each_chunk(
        ctx, in,
        [&](table& taps, pitched<const R> voxels, int64_t n, const box<3>& chunk, pitched<R> tile) {
          taps.template fill<true>(op_, grid_, n, chunk);
          upstream.fill(origin_of(n, 0, chunk),
                        as_voxels(tile.data, input_[1], chunk.shape, tile.pitch));
          taps.differentiate(product(chunk.shape), voxels, tile);
          d_grid.write({n, chunk.origin[0], chunk.origin[1], chunk.origin[2], 0},
                       taps.as_points(chunk.shape));
        });
  }

  /// A task owns a block of channels of one volume, and adds the points in order.
  [[gnu::noinline]] void input_gradient(context& ctx, const source<R, 5>& upstream,
                                        const sink<R, 5>& d_input) const {
    constexpr int64_t pitch = lanes<R>;
    const tiling<2> tasks({input_[0], input_[1]}, {1, pitch});
    const team crew(ctx, tasks.count(), 8 * product(upstream.shape));
    const auto sums = crew.scratch<R>((voxels_ + 1) * pitch);
    const auto tables = crew.scratch<table>(1);
    const auto tiles = crew.scratch<R>(volume_points * pitch);
    crew.run([&](int worker, int64_t task) {
      const auto [at, size] = tasks[task];
      std::fill_n(sums[worker], (voxels_ + 1) * pitch, R{});
      std::fill_n(tiles[worker], volume_points * pitch, R{});
      table& taps = *tables[worker];
      for (int64_t index = 0; index < chunks_.count(); ++index) {
        const box<3> chunk = chunks_[index];
        taps.template fill<false>(op_, grid_, at[0], chunk);
        upstream.fill(origin_of(at[0], at[1], chunk),
                      as_voxels(tiles[worker], size[1], chunk.shape, pitch));
        weighted_scatter<R>(taps, product(chunk.shape), {sums[worker], pitch}, pitch,
                            {tiles[worker], pitch});
      }
      d_input.write({at[0], at[1], 0, 0, 0},
                    as_voxels(sums[worker], size[1], {input_[2], input_[3], input_[4]}, pitch));
    });
  }

 private:
  using table = volume_taps<R>;

  static dims<5> origin_of(int64_t n, int64_t channel, const box<3>& chunk) {
    return {n, channel, chunk.origin[0], chunk.origin[1], chunk.origin[2]};
  }

  static view<R, 5> as_voxels(R* data, int64_t channels, const dims<3>& size, int64_t pitch) {
    return interleaved_view(data, dims<5>{1, channels, size[0], size[1], size[2]}, pitch);
  }

  /// Packs each volume in turn, and calls visit(table, voxels, n, chunk, tile).
  template <class Visit>
  void for_each_chunk(context& ctx, const source<R, 5>& in, const Visit& visit) const {
    constexpr int64_t per_task = 16;
    const int64_t pitch = round_up(input_[1], lanes<R>);
    const workspace::scope scope(ctx.memory);
    R* const packed = ctx.memory.take<R>((voxels_ + 1) * pitch);
    const int64_t unwritten = pitch == input_[1] ? voxels_ * pitch : 0;
    std::fill(packed + unwritten, packed + (voxels_ + 1) * pitch, R{});
    const view<R, 5> volume =
        as_voxels(packed, input_[1], {input_[2], input_[3], input_[4]}, pitch);
    for (int64_t n = 0; n < input_[0]; ++n) {
      in.fill(ctx, {n, 0, 0, 0, 0}, volume);
      const team crew(ctx, ceil_div(chunks_.count(), per_task),
                      8 * pitch * volume_points * chunks_.count());
      const auto tables = crew.scratch<table>(1);
      const auto tiles = crew.scratch<R>(volume_points * pitch);
      crew.run([&](int worker, int64_t task) {
        std::fill_n(tiles[worker], volume_points * pitch, R{});
        for (int64_t i = task * per_task; i < std::min((task + 1) * per_task, chunks_.count()); ++i)
          visit(*tables[worker], {packed, pitch}, n, chunks_[i], {tiles[worker], pitch});
      });
    }
  }

  const sample_volume_op<R>& op_;
  dims<5> input_;
  const source<R, 5>& grid_;
  int64_t voxels_;
  tiling<3> chunks_;
};

template <class R>
void sample_volume(context& ctx, const sample_volume_op<R>& op, const source<R, 5>& in,
                   const source<R, 5>& grid, const sink<R, 5>& out) {
  volume_tasks<R>(op, in.shape, grid).sample(ctx, in, out);
}

template <class R>
void volume_gradient(context& ctx, const sample_volume_op<R>& op, const source<R, 5>& upstream,
                     const source<R, 5>& grid, const sink<R, 5>& d_input) {
  volume_tasks<R>(op, d_input.shape, grid).input_gradient(ctx, upstream, d_input);
}

template <class R>
void volume_grid_gradient(context& ctx, const sample_volume_op<R>& op, const source<R, 5>& in,
                          const source<R, 5>& upstream, const source<R, 5>& grid,
                          const sink<R, 5>& d_grid) {
  volume_tasks<R>(op, in.shape, grid).grid_gradient(ctx, in, upstream, d_grid);
}
