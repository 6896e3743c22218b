// Each channel belongs to one bin position, so both passes go plane by plane, with the plane in the
// cache while all the rois of its image visit it.

/// The sum of one bin. With `Vectors`, rows are contiguous, and a whole vector
/// may be loaded from any of their elements.
template <bool Vectors, class R, class T>
STRIDA_INLINE R bin_sum(const T* plane, int64_t row_stride, int64_t col_stride, bin_range rows,
                        bin_range cols) {
  if constexpr (Vectors) {
    using V = wide<R>;
    V total{};
    for (int64_t col = cols.begin; col < cols.end; col += lanes<R>) {
      V sum{};
      for (int64_t row = rows.begin; row < rows.end; ++row)
        sum += load<V>(plane + row * row_stride + col);
      total += keep(first_lanes<V>(cols.end - col), sum);
    }
    return sum_lanes(total);
  } else {
    R total = 0;
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      for (int64_t col = cols.begin; col < cols.end; ++col)
        total += convert<R>(plane[row * row_stride + col * col_stride]);
    }
    return total;
  }
}

/// Writes the means of `count` bins of a plane, `pitch` apart, and meanwhile fetches `next`.
template <bool Vectors, class R, class T>
[[gnu::noinline]] void pool_plane(const T* plane, const dims<4>& strides, const bin_range* rows,
                                  const bin_range* cols, int64_t count, R* out, int64_t pitch,
                                  const T* next, int64_t next_bytes) {
  const int64_t row_stride = strides[2];
  const int64_t col_stride = strides[3];
  const int64_t share = round_up(ceil_div(next_bytes, count), cache_line);
  for (int64_t slot = 0; slot < count; ++slot) {
    if (slot * share < next_bytes)
      prefetch_bytes(reinterpret_cast<const char*>(next) + slot * share, share);
    out[slot * pitch] = bin_sum<Vectors, R>(plane, row_stride, col_stride, rows[slot], cols[slot]) /
                        bin_area<R>(rows[slot], cols[slot]);
  }
}

template <class T, class R>
void pool_rois(context& ctx, const roi_table& table, const view<const T, 4>& input,
               const sink<R, 4>& out) {
  const int64_t bins = out.shape[2] * out.shape[3];
  const int64_t plane_bytes = input.extent(2) * input.extent(3) * int64_t{sizeof(T)};
  // Each task reads its planes anew, so larger planes are worth a larger tile.
  const int64_t tile_bytes = std::max(l2_tile_bytes / 4, 2 * plane_bytes);
  const int64_t most_slots = std::max<int64_t>(tile_bytes / int64_t{sizeof(R)} / bins, 1);
  int64_t busiest = 1;
  for (int64_t n = 0; n < input.extent(0); ++n)
    busiest = std::max(busiest, table.begin[n + 1] - table.begin[n]);
  const int64_t jobs = input.extent(0) * out.shape[1];
  const tiling<3> tasks(
      {input.extent(0), out.shape[1], busiest},
      {1, 1, std::min(most_slots, ceil_div(busiest, ceil_div(ctx.threads, jobs)))});
  const team crew(ctx, tasks.count(), 16 * product(out.shape));
  const auto tiles = crew.scratch<R>(tasks.tile()[2] * bins);
  const T* const last = input.data() + reach_of(input).high;
  const int64_t plane_reach = reach_of(input.select(0, 0).select(0, 0)).high;
  const bool dense_planes = input.stride(3) == 1 && input.stride(2) == input.extent(3);
  crew.run([&](int worker, int64_t task) {
    const box<3> job = tasks[task];
    const int64_t n = job.origin[0];
    const int64_t first = table.begin[n] + job.origin[2];
    const int64_t count = std::min(job.shape[2], table.begin[n + 1] - first);
    if (count <= 0) return;
    // Fetching a whole plane in order beats missing the cache, unless the bins are few.
    const bool fetches = dense_planes && plane_bytes <= count * 8 * int64_t{cache_line};
    for (int64_t bin = 0; bin < bins; ++bin) {
      const int64_t channel = job.origin[1] * bins + bin;
      const T* const plane = &input(n, channel, 0, 0);
      const bool vectors = input.stride(3) == 1 && last - plane >= plane_reach + lanes<R>;
      const auto pool = vectors ? pool_plane<true, R, T> : pool_plane<false, R, T>;
      pool(plane, input.strides(), table.row_bins(bin / out.shape[3]) + first,
           table.col_bins(bin % out.shape[3]) + first, count, tiles[worker] + bin, bins,
           &input(n, std::min(channel + 1, input.extent(1) - 1), 0, 0), fetches ? plane_bytes : 0);
    }
    R* tile = tiles[worker];
    table.for_each_run(first, first + count, [&](int64_t roi, int64_t rois) {
      out.write({roi, job.origin[1], 0, 0},
                dense_view(tile, dims<4>{rois, 1, out.shape[2], out.shape[3]}));
      tile += rois * bins;
    });
  });
}

/// Adds `value` to a bin of a dense plane that has a vector of slack after it.
template <class R>
STRIDA_INLINE void add_to_bin(R* plane, int64_t width, bin_range rows, bin_range cols, R value) {
  using V = wide<R>;
  for (int64_t col = cols.begin; col < cols.end; col += lanes<R>) {
    const V share = keep(first_lanes<V>(cols.end - col), splat<V>(value));
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      R* const pixels = plane + row * width + col;
      store(pixels, load<V>(pixels) + share);
    }
  }
}

template <class T, class R>
void scatter_rois(context& ctx, const roi_table& table, const view<const T, 4>& upstream,
                  const sink<R, 4>& d_input) {
  const dims<4> shape = d_input.shape;
  const int64_t pixels = shape[2] * shape[3];
  const int64_t bins = upstream.extent(2) * upstream.extent(3);
  const int64_t block = std::max<int64_t>(l1_tile_bytes / int64_t{sizeof(R)} / pixels, 1);
  const tiling<2> tasks({shape[0], shape[1]}, {1, round_up(16, block)});
  const team crew(ctx, tasks.count(), product(shape) + 16 * upstream.size());
  const auto scratch = crew.scratch<R>(std::min(block, shape[1]) * pixels);
  crew.run([&](int worker, int64_t task) {
    const box<2> job = tasks[task];
    const int64_t n = job.origin[0];
    for (int64_t done = 0; done < job.shape[1]; done += block) {
      const auto planes = dense_view(
          scratch[worker], dims<4>{1, std::min(block, job.shape[1] - done), shape[2], shape[3]});
      std::fill_n(planes.data(), planes.size() + lanes<R>, R{});
      for (int64_t c = 0; c < planes.extent(1); ++c) {
        const int64_t channel = job.origin[1] + done + c;
        const int64_t i = channel % bins / upstream.extent(3);
        const int64_t j = channel % upstream.extent(3);
        const T* const g = &upstream(0, channel / bins, i, j);
        const bin_range* const rows = table.row_bins(i);
        const bin_range* const cols = table.col_bins(j);
        const int64_t end = table.begin[n + 1];
        for (int64_t slot = table.begin[n]; slot < end; ++slot) {
          const R value = convert<R>(g[table.roi[slot] * upstream.stride(0)]) /
                          bin_area<R>(rows[slot], cols[slot]);
          add_to_bin(planes.data() + c * pixels, shape[3], rows[slot], cols[slot], value);
        }
      }
      d_input.write({n, job.origin[1] + done, 0, 0}, planes);
    }
  });
}
