// The taps of some queries' points on one level, a vector of points at a time. One head's channels
// at a pixel are a cell.

/// One head's cells, `stride` apart and padded to `pitch` channels.
template <class R>
struct head_cells {
  const R* data;
  int64_t stride;
  int64_t pitch;
  const R* zeros;  // a cell for the taps outside

  STRIDA_INLINE const R* at(int32_t pixel) const {
    return pixel < 0 ? zeros : data + pixel * stride;
  }
};

/// A tile's points on one level. The lists go on, with valid entries, to a whole vector.
struct level_points {
  const int32_t* position;  // among all the tile's points
  const int32_t* query;
  int64_t count;
};

template <class R>
struct attention_taps {
  using V = wide<R>;
  using ints = rebind<int32_t, V>;

  int32_t pixel[4][lanes<R>];  // or -1
  R weight[4][lanes<R>];       // attention included
  axis_taps<V, 2> along[2];
  V attention;

  STRIDA_INLINE attention_taps(const typename deformable_attention_op<R>::level& level,
                               const int32_t* position, const R* locations, const R* weights)
      : attention(gather<V>(weights, position)) {
    int64_t pairs[lanes<R>];
    STRIDA_UNROLL
    for (int lane = 0; lane < lanes<R>; ++lane) pairs[lane] = 2 * in_register(position[lane]);
    V xy[2];
    gather_pairs<R>(locations, pairs, xy);
    STRIDA_UNROLL
    for (int axis = 0; axis < 2; ++axis)
      along[axis] = taps_of<2>(level.sampler.axes[axis], 2 * xy[axis] - 1);
    using words = rebind<std::uint32_t, V>;
    const auto width = static_cast<unsigned>(level.sampler.axes[0].length);
    const auto height = static_cast<unsigned>(level.sampler.axes[1].length);
    STRIDA_UNROLL
    for (int tap = 0; tap < 4; ++tap) {
      const auto x = as<words>(to_int(along[0].index[tap % 2]));
      const auto y = as<words>(to_int(along[1].index[tap / 2]));
      const ints inside = (x < width) & (y < height);
      store_bits(pixel[tap],
                 as<ints>(static_cast<unsigned>(level.first) + y * width + x) | ~inside);
      store(weight[tap],
            masked(tap, attention * (along[1].weight[tap / 2] * along[0].weight[tap % 2])));
    }
  }

  /// Zero for a tap outside, which takes no part even in NaN.
  STRIDA_INLINE V masked(int tap, V value) const {
    return keep(__builtin_convertvector(load_bits<ints>(pixel[tap]) >= 0, mask_t<V>), value);
  }
};

/// Adds each point's sample to its query's cell in `rows`. `Cell` is the vector that a cell's
/// channels are taken in.
template <class Cell, class R>
[[gnu::noinline]] void attend_to_level(const typename deformable_attention_op<R>::level& level,
                                       level_points points, const R* locations, const R* weights,
                                       head_cells<R> cells, R* rows) {
  for (int64_t first = 0; first < points.count; first += lanes<R>) {
    const attention_taps<R> taps(level, points.position + first, locations, weights);
    for (int64_t lane = 0; lane < std::min<int64_t>(lanes<R>, points.count - first); ++lane) {
      R* const sums = rows + points.query[first + lane] * cells.pitch;
      const R* cell[4];
      Cell weight[4];
      STRIDA_UNROLL
      for (int tap = 0; tap < 4; ++tap) {
        cell[tap] = cells.at(taps.pixel[tap][lane]);
        weight[tap] = splat<Cell>(taps.weight[tap][lane]);
      }
      for (int64_t c = 0; c < cells.pitch; c += lanes_of<Cell>) {
        Cell value[4];
        STRIDA_UNROLL
        for (int tap = 0; tap < 4; ++tap) value[tap] = load<Cell>(cell[tap] + c);
        store(sums + c, load<Cell>(sums + c) + weighted_sum(weight, value));
      }
    }
  }
}

/// The pixels of the points two vectors on, if their level is too large for the cache. Fetching a
/// point's worth at a time is faster than a burst for the whole vector.
template <class R>
class pixels_ahead {
 public:
  STRIDA_INLINE pixels_ahead(const typename deformable_attention_op<R>::level& level,
                             level_points points, int64_t first, const R* locations,
                             const R* weights, int64_t pitch) {
    const auto& axes = level.sampler.axes;
    const int64_t pixels =
        static_cast<int64_t>(axes[0].length) * static_cast<int64_t>(axes[1].length);
    const int64_t cell_bytes = pitch * int64_t{sizeof(R)};
    first += 2 * lanes<R>;
    if (first >= points.count || pixels * cell_bytes <= 2 * l2_tile_bytes) return;
    const attention_taps<R> taps(level, points.position + first, locations, weights);
    std::memcpy(pixel_, taps.pixel, sizeof pixel_);
    bytes_ = cell_bytes;
  }

  STRIDA_INLINE void fetch(int64_t lane, const R* cells, int64_t stride) const {
    if (bytes_ == 0) return;
    STRIDA_UNROLL
    for (int tap = 0; tap < 4; ++tap)
      prefetch_bytes(cells + std::max(pixel_[tap][lane], 0) * stride, bytes_);
  }

 private:
  int64_t bytes_ = 0;
  int32_t pixel_[4][lanes<R>] = {};
};

/// Spreads the gradients in `rows` into `sums`, whose cell -1 takes the taps outside. Each point's
/// gradients take the place of its location and weight.
template <class Cell, class R>
[[gnu::noinline]] void differentiate_level(const typename deformable_attention_op<R>::level& level,
                                           level_points points, R* locations, R* weights,
                                           head_cells<R> cells, const R* rows, R* sums) {
  using V = wide<R>;
  for (int64_t first = 0; first < points.count; first += lanes<R>) {
    const attention_taps<R> taps(level, points.position + first, locations, weights);
    const pixels_ahead<R> ahead(level, points, first, locations, weights, cells.pitch);
    const int64_t count = std::min<int64_t>(lanes<R>, points.count - first);
    R dots[4][lanes<R>] = {};
    for (int64_t lane = 0; lane < count; ++lane) {
      ahead.fetch(lane, cells.data, cells.stride);
      ahead.fetch(lane, sums, cells.pitch);
      const R* const upstream = rows + points.query[first + lane] * cells.pitch;
      const R* cell[4];
      R* sum[4];
      Cell weight[4];
      Cell products[4] = {};
      STRIDA_UNROLL
      for (int tap = 0; tap < 4; ++tap) {
        cell[tap] = cells.at(taps.pixel[tap][lane]);
        sum[tap] = sums + taps.pixel[tap][lane] * cells.pitch;
        weight[tap] = splat<Cell>(taps.weight[tap][lane]);
      }
      for (int64_t c = 0; c < cells.pitch; c += lanes_of<Cell>) {
        const Cell g = load<Cell>(upstream + c);
        STRIDA_UNROLL
        for (int tap = 0; tap < 4; ++tap) {
          products[tap] += g * load<Cell>(cell[tap] + c);
          store(sum[tap] + c, load<Cell>(sum[tap] + c) + weight[tap] * g);
        }
      }
      STRIDA_UNROLL
      for (int tap = 0; tap < 4; ++tap) dots[tap][lane] = sum_lanes(products[tap]);
    }
    V dot[2][2];
    V weighted[2][2];
    STRIDA_UNROLL
    for (int tap = 0; tap < 4; ++tap) {
      dot[tap / 2][tap % 2] = taps.masked(tap, load<V>(dots[tap]));
      weighted[tap / 2][tap % 2] = taps.masked(tap, 2 * taps.attention * load<V>(dots[tap]));
    }
    const V by_x = blend(taps.along[0].slope, taps.along[1].weight, weighted);
    const V by_y = blend(taps.along[0].weight, taps.along[1].slope, weighted);
    const V by_attention = blend(taps.along[0].weight, taps.along[1].weight, dot);
    for (int64_t lane = 0; lane < count; ++lane) {
      const int64_t position = points.position[first + lane];
      locations[2 * position] = by_x[lane];
      locations[2 * position + 1] = by_y[lane];
      weights[position] = by_attention[lane];
    }
  }
}
