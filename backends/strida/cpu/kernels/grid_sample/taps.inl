// Turns a chunk of the grid into a table of taps, a vector of points at a time.

/// Marks a point that has a tap outside the image, or taps that padding has moved.
inline constexpr int32_t irregular = lowest<int32_t>;

template <class R, int Taps>
struct tap_group {
  static constexpr int size = lanes<R>;
  using ints = vec<int32_t, size>;
  alignas(vector_bytes) R weight[2][Taps][size];  // x, then y
  int32_t corner[size];                           // the offset of the first tap, or `irregular`
  int32_t index[2][Taps][size];
  R slope[2][Taps][size];
};

/// Some channels of one image.
template <class T>
struct image_planes {
  const T* data;
  int32_t stride[2];  // x, then y
  int32_t length[2];
  int64_t channels;
  int64_t channel_stride;
  int64_t last_readable;  // the highest offset at which a whole granule of channels may be loaded
  bool far;               // too large for the cache
  const T* zeros;         // a cell's worth, for the taps outside the image

  int64_t offset(int64_t x, int64_t y) const { return x * stride[0] + y * stride[1]; }
};

/// What the table's `corner` offsets refer to.
struct corner_layout {
  int32_t stride[2];
  int32_t last_corner;
};

template <class T>
corner_layout corners_in(const image_planes<T>& image, int taps) {
  const int64_t span =
      int64_t{taps - 1} * (std::max(image.stride[0], 0) + std::max(image.stride[1], 0));
  const int64_t last = std::clamp<int64_t>(image.last_readable - span, irregular, highest<int32_t>);
  return {{image.stride[0], image.stride[1]}, static_cast<int32_t>(last)};
}

/// Calls visit(group, coordinates) for each vector of points. The last point fills the last vector.
template <class R, class Visit>
STRIDA_INLINE void for_each_point_vector(const R* pairs, int64_t count, const Visit& visit) {
  constexpr int size = lanes<R>;
  R last[2 * size];
  for (int64_t first = 0; first < count; first += size) {
    const R* from = pairs + 2 * first;
    if (first + size > count) [[unlikely]] {
      for (int64_t lane = 0; lane < size; ++lane) {
        __builtin_memcpy(last + 2 * lane, from + 2 * std::min(lane, count - first - 1),
                         2 * sizeof(R));
      }
      from = last;
    }
    wide<R> coordinate[2];
    load_points(from, coordinate);
    visit(first / size, coordinate);
  }
}

template <bool Slopes, class R, int Taps>
[[gnu::noinline]] void fill_taps(const grid_sample_op<R>& op, const corner_layout& where,
                                 const R* pairs, int64_t count, tap_group<R, Taps>* groups) {
  using ints = typename tap_group<R, Taps>::ints;
  using words = rebind<std::uint32_t, ints>;
  const sample_axis<R> axes[2] = {op.axes[0], op.axes[1]};
  const corner_layout layout = where;
  for_each_point_vector(
      pairs, count, [&](int64_t number, const wide<R>(&coordinate)[2]) STRIDA_INLINE_LAMBDA {
        tap_group<R, Taps>& group = groups[number];
        words corner{};
        ints outside{};  // by its sign
        STRIDA_UNROLL
        for (int axis = 0; axis < 2; ++axis) {
          const auto taps = taps_of<Taps>(axes[axis], coordinate[axis]);
          const auto first = as<words>(to_int(taps.index[0]));
          STRIDA_UNROLL
          for (int k = 0; k < Taps; ++k) {
            const auto index = Taps == 4 ? as<words>(to_int(taps.index[k])) : first + unsigned(k);
            if constexpr (Taps == 4) outside |= index != first + unsigned(k);
            store_bits(group.index[axis][k], index);
            if constexpr (Taps > 1) store(group.weight[axis][k], taps.weight[k]);
            if constexpr (Slopes) store(group.slope[axis][k], taps.slope[k]);
          }
          outside |= as<ints>(first | (static_cast<unsigned>(axes[axis].length - Taps) - first));
          corner += first * static_cast<unsigned>(layout.stride[axis]);
        }
        outside |= as<ints>(corner) > layout.last_corner;
        store_bits(group.corner, outside < 0 ? splat<ints>(irregular) : as<ints>(corner));
      });
}

/// Stores a vector's worth of (x, y) pairs.
template <class R>
STRIDA_INLINE void store_points(R* pairs, wide<R> x, wide<R> y) {
  const wide<R> zipped[2] = {shuffle<zip<0>>(x, y), shuffle<zip<1>>(x, y)};
  STRIDA_UNROLL
  for (int part = 0; part < 2 * granules; ++part)
    store(pairs + part * granule_lanes<R>, granule_at(zipped[part % 2], part / 2));
}

/// Whether the grid is made of ramps and matrices, which vectorise along rows but not over pairs.
template <class R>
bool is_generated(const source<R, 4>& grid) {
  const auto broadcast = [](const strided_operand& input) {
    return input.strides[2] == 0 || input.strides[3] == 0;
  };
  return std::any_of(grid.body.inputs, grid.body.inputs + grid.body.input_count, broadcast);
}

/// The (x, y) pairs of one chunk of image `n`.
template <class R>
[[gnu::noinline]] const R* read_points(const source<R, 4>& grid, int64_t n, const box<2>& chunk,
                                       R* scratch) {
  if (const int64_t count = product(chunk.shape); count >= 8 * lanes<R> && is_generated(grid)) {
    alignas(cache_line) R planes[2][max_chunk_points];
    grid.fill({n, chunk.origin[0], chunk.origin[1], 0},
              view<R, 4>({}, planes[0], {1, chunk.shape[0], chunk.shape[1], 2},
                         {0, chunk.shape[1], 1, max_chunk_points}));
    for (int64_t next = 0; next < count; next += lanes<R>) {
      const int64_t first = std::min(next, count - lanes<R>);
      store_points(scratch + 2 * first, load<wide<R>>(planes[0] + first),
                   load<wide<R>>(planes[1] + first));
    }
    return scratch;
  }
  return grid
      .read({n, chunk.origin[0], chunk.origin[1], 0},
            dense_view(scratch, dims<4>{1, chunk.shape[0], chunk.shape[1], 2}))
      .data();
}

/// Fetches the chunk that follows `chunk` in a dense grid.
template <class R>
lookahead next_points(const source<R, 4>& grid, int64_t n, const box<2>& chunk) {
  const std::byte* const start = grid.address({n, chunk.origin[0], chunk.origin[1], 0});
  if (start == nullptr || grid.strides[2] != 2) return {};
  const int64_t bytes = 2 * product(chunk.shape) * grid.element_bytes();
  return {start + bytes, 1, bytes, 0, ceil_div(product(chunk.shape), lanes<R>)};
}

/// A worker's room for one chunk's coordinates and taps.
template <class R, int Taps>
struct chunk_taps {
  tap_group<R, Taps> groups[max_chunk_points / lanes<R>];
  R pairs[2 * max_chunk_points];
};
