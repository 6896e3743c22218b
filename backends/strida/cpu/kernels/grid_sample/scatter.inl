// The input's gradient. A task owns a band of rows for a block of channels, and sums it in scratch
// memory in the order of the points, so the bits do not depend on how the rows are divided.

/// Interleaved sums for rows [first_row, first_row + rows). One more cell takes the other taps.
template <class R>
struct gradient_band {
  R* sums;
  int32_t first_row;
  int32_t rows;
  int32_t width;
  int32_t pitch;  // of a cell: the channels, rounded up to whole vectors
  int64_t channels;

  int32_t size() const { return (rows * width + 1) * pitch; }
};

template <class R, int Taps>
[[gnu::noinline]] row_span rows_touched(const grid_sample_op<R>& op, const R* pairs,
                                        int64_t count) {
  using V = wide<R>;
  const sample_axis<R> axis = op.axes[1];
  V low = splat<V>(axis.beyond);
  V high = splat<V>(-1);
  for_each_point_vector(pairs, count, [&](int64_t, const V(&coordinate)[2]) STRIDA_INLINE_LAMBDA {
    const auto taps = taps_of<Taps>(axis, coordinate[1]);
    STRIDA_UNROLL
    for (int k = 0; k < Taps; ++k) {
      low = lesser(low, taps.index[k]);
      high = greater(high, taps.index[k]);
    }
  });
  const auto lows = to_int(low);
  const auto highs = to_int(high);
  row_span span{lows[0], highs[0]};
  for (int lane = 1; lane < lanes<R>; ++lane) {
    span = {std::min(span.first, +lows[lane]), std::max(span.last, +highs[lane])};
  }
  return {std::max(span.first, 0), std::min(span.last, static_cast<int32_t>(axis.length - 1))};
}

/// Adds upstream[point][channel], weighted, at each point's taps. A whole vector may be loaded from
/// the last point's last channel; what its spare lanes hold only reaches the cells' spare lanes.
template <class V, bool Single, class R, int Taps>
[[gnu::noinline]] void scatter_across_channels(gradient_band<R> band,
                                               const tap_group<R, Taps>* groups, int64_t count,
                                               const R* upstream, lookahead next,
                                               lookahead next_grid) {
  using ints = typename tap_group<R, Taps>::ints;
  using words = rebind<std::uint32_t, ints>;
  constexpr int size = lanes<R>;
  const auto elsewhere = splat<words>(band.size() - band.pitch);
  for (int64_t first = 0; first < count; first += size, ++groups) {
    next.step();
    next_grid.step();
    std::uint32_t offsets[Taps * Taps][size];
    R weights[Taps * Taps][size];
    ints touches{};
    STRIDA_UNROLL
    for (int tap = 0; tap < Taps * Taps; ++tap) {
      const auto x = load_bits<words>(groups->index[0][tap % Taps]);
      const auto y = load_bits<words>(groups->index[1][tap / Taps]) - unsigned(band.first_row);
      const ints inside = (x < unsigned(band.width)) & (y < unsigned(band.rows));
      store_bits(
          offsets[tap],
          inside ? x * unsigned(band.pitch) + y * unsigned(band.width * band.pitch) : elsewhere);
      store(weights[tap], Taps == 1 ? splat<wide<R>>(1)
                                    : load<wide<R>>(groups->weight[0][tap % Taps]) *
                                          load<wide<R>>(groups->weight[1][tap / Taps]));
      touches |= inside;
    }
    unsigned pending = sign_bits(touches) & ((1U << std::min<int64_t>(size, count - first)) - 1);
    for (; pending != 0; pending &= pending - 1) {
      const int lane = __builtin_ctz(pending);
      const R* const g = upstream + (first + lane) * band.channels;
      R* cells[Taps * Taps];
      V weight[Taps * Taps];
      STRIDA_UNROLL
      for (int tap = 0; tap < Taps * Taps; ++tap) {
        cells[tap] = band.sums + offsets[tap][lane];
        weight[tap] = splat<V>(weights[tap][lane]);
      }
      for (int64_t channel = 0; channel < (Single ? 1 : band.channels); channel += lanes_of<V>) {
        const V value = load<V>(g + channel);
        STRIDA_UNROLL
        for (int tap = 0; tap < Taps * Taps; ++tap) {
          store(cells[tap] + channel, load<V>(cells[tap] + channel) + weight[tap] * value);
        }
      }
    }
  }
}

/// upstream[point][channel] for a chunk. A kernel may read on to the end of the last group
/// of points, and a vector past that.
template <class R>
const R* read_interleaved(const source<R, 4>& upstream, const box<4>& part, R* scratch) {
  const auto tile = interleaved_view(scratch, part.shape, part.shape[1]);
  const view<const R, 4> whole({}, upstream.memory, upstream.shape, upstream.strides);
  const int64_t slack = round_up(tile.size(), lanes<R> * part.shape[1]) - tile.size() + lanes<R>;
  if (upstream.lends(tile) &&
      dot(part.origin, upstream.strides) + tile.size() + slack <= reach_of(whole).high)
    return upstream.read(part.origin, tile).data();
  upstream.fill(part.origin, tile);
  std::fill_n(scratch + tile.size(), slack, R{});
  return scratch;
}

/// Fetches what follows `part` in each of its planes, which is most often the next chunk.
template <class R>
lookahead next_chunk(const source<R, 4>& upstream, const box<4>& part) {
  const std::byte* const start = upstream.address(part.origin);
  const int64_t size = upstream.element_bytes();
  if (start == nullptr) return {};
  const int64_t points = part.shape[2] * part.shape[3];
  const bool planar = upstream.strides[3] == 1;
  const int64_t run = points * std::min(upstream.strides[3], part.shape[1]);
  if (run <= 0 || (!planar && upstream.strides[3] != part.shape[1])) return {};
  return {start + run * size, planar ? part.shape[1] : 1, run * size, upstream.strides[1] * size,
          ceil_div(points, lanes<R>)};
}

inline box<4> chunk_box(int64_t n, int64_t channel, int64_t channels, const box<2>& chunk) {
  return {{n, channel, chunk.origin[0], chunk.origin[1]},
          {1, channels, chunk.shape[0], chunk.shape[1]}};
}

template <int Taps, class R>
void input_gradient(context& ctx, const grid_sample_op<R>& op, const source<R, 4>& upstream,
                    const source<R, 4>& grid, const sink<R, 4>& d_input) {
  const dims<4> shape = d_input.shape;
  const int64_t images = shape[0];
  const int64_t height = shape[2];
  // Where upstream is read in place, a point costs a band little unless it lands there.
  const bool in_place = upstream.memory != nullptr && upstream.strides[1] == 1 &&
                        upstream.strides[3] == shape[1] && shape[1] <= 512;
  const int64_t block = std::min<int64_t>(shape[1], in_place                                ? 512
                                                    : channels_last(shape, d_input.strides) ? 32
                                                                                            : 8);
  const int64_t pitch = round_up(block, block <= granule_lanes<R> ? granule_lanes<R> : lanes<R>);
  const int64_t blocks = ceil_div(shape[1], block);
  const auto chunks = tiling<2>::of_size(
      {upstream.shape[2], upstream.shape[3]},
      in_place ? max_chunk_points
               : std::min<int64_t>(max_chunk_points, l1_tile_bytes / sizeof(R) / block));
  const int64_t work = product(upstream.shape) * Taps + product(shape);

  const int64_t row_bytes = shape[3] * pitch * int64_t{sizeof(R)};
  int64_t band_rows = ceil_div(
      height, ceil_div(team::size_for(ctx, images * blocks * height, work), images * blocks));
  const workspace::scope scope(ctx.memory);
  row_span* spans = nullptr;
  if (band_rows < height || height * row_bytes > l2_tile_bytes) {
    spans = ctx.memory.take<row_span>(images * chunks.count());
    constexpr int64_t per_task = 16;
    const team crew(ctx, ceil_div(images * chunks.count(), per_task), product(grid.shape));
    const auto scratch = crew.scratch<R>(2 * max_chunk_points);
    crew.run([&](int worker, int64_t task) {
      for (int64_t i = task * per_task;
           i < std::min((task + 1) * per_task, images * chunks.count()); ++i) {
        const box<2> chunk = chunks[i % chunks.count()];
        spans[i] =
            rows_touched<R, Taps>(op, read_points(grid, i / chunks.count(), chunk, scratch[worker]),
                                  product(chunk.shape));
      }
    });
    const int64_t max_visits = in_place ? std::max<int64_t>(block / 4, 2) : 2;
    band_rows = std::min(
        band_rows, choose_band_rows(spans, images * chunks.count(), height, row_bytes, max_visits));
    band_rows = std::min(band_rows, std::max<int64_t>((int64_t{1} << 30) / row_bytes, 1));
  }

  const tiling<3> tasks({images, shape[1], height}, {1, block, band_rows});
  const team crew(ctx, tasks.count(), work);
  const auto sums = crew.scratch<R>((band_rows * shape[3] + 1) * pitch);
  const auto tables = crew.scratch<chunk_taps<R, Taps>>(1);
  const auto tiles = crew.scratch<R>(round_up(product(chunks.tile()), lanes<R>) * block);
  crew.run([&](int worker, int64_t task) {
    const auto [origin, size] = tasks[task];
    const gradient_band<R> band{sums[worker],
                                static_cast<int32_t>(origin[2]),
                                static_cast<int32_t>(size[2]),
                                static_cast<int32_t>(shape[3]),
                                static_cast<int32_t>(pitch),
                                size[1]};
    std::fill_n(band.sums, band.size(), R{});
    chunk_taps<R, Taps>& table = *tables[worker];
    for (int64_t index = 0; index < chunks.count(); ++index) {
      const row_span* span =
          spans != nullptr ? spans + origin[0] * chunks.count() + index : nullptr;
      if (span != nullptr &&
          (span->last < band.first_row || span->first >= band.first_row + band.rows))
        continue;
      const box<2> chunk = chunks[index];
      const int64_t count = product(chunk.shape);
      const lookahead next_grid = next_points(grid, origin[0], chunk);
      fill_taps<false>(op, {}, read_points(grid, origin[0], chunk, table.pairs), count,
                       table.groups);
      const R* const g = read_interleaved(upstream, chunk_box(origin[0], origin[1], size[1], chunk),
                                          tiles[worker]);
      const lookahead next =
          in_place && block > lanes<R>
              ? lookahead{}
              : next_chunk(upstream, chunk_box(origin[0], origin[1], size[1], chunk));
      if (pitch == granule_lanes<R>) {
        scatter_across_channels<granule<R>, true>(band, table.groups, count, g, next, next_grid);
      } else if (pitch == lanes<R>) {
        scatter_across_channels<wide<R>, true>(band, table.groups, count, g, next, next_grid);
      } else {
        scatter_across_channels<wide<R>, false>(band, table.groups, count, g, next, next_grid);
      }
    }
    d_input.write({origin[0], origin[1], origin[2], 0},
                  interleaved_view(band.sums, {1, size[1], size[2], shape[3]}, pitch));
  });
}
