// The taps of some queries' points on one level, a vector of points at a time.

/// One head's pixels, `stride` apart and padded to `pitch` channels. They may be the caller's, so
/// pixel -1 lies elsewhere.
struct head_pixels {
  const std::byte* data;
  int64_t stride;  // in bytes
  int64_t pitch;
  const std::byte* zeros;
};

template <class T>
struct stored_pixels : head_pixels {
  STRIDA_INLINE const T* operator[](int64_t pixel) const {
    return reinterpret_cast<const T*>(pixel < 0 ? zeros : data + pixel * stride);
  }
};

/// A tile's points on one level. The lists go on, with valid entries, to a whole vector.
struct level_points {
  const int32_t* position;  // among all the tile's points
  const int32_t* query;
  int64_t count;
};

/// Pixel -1 stands for those outside, and the weights include the attention.
template <class R>
struct attention_taps : tap_table<R, 4, lanes<R>> {
  using V = wide<R>;
  using ints = rebind<int32_t, V>;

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
      store_bits(this->pixel[tap],
                 as<ints>(static_cast<unsigned>(level.first) + y * width + x) | ~inside);
      store(this->weight[tap],
            masked(tap, attention * (along[1].weight[tap / 2] * along[0].weight[tap % 2])));
    }
  }

  /// Zero for a tap outside, which takes no part even in NaN.
  STRIDA_INLINE V masked(int tap, V value) const {
    return keep(__builtin_convertvector(load_bits<ints>(this->pixel[tap]) >= 0, mask_t<V>), value);
  }
};

/// Adds each point's sample to its query's row, with the channels in vectors of type `Channels`.
template <class Channels, class T, class R>
[[gnu::noinline]] void attend_to_level(const typename deformable_attention_op<R>::level& level,
                                       level_points points, const R* locations, const R* weights,
                                       head_pixels values, R* rows) {
  for (int64_t first = 0; first < points.count; first += lanes<R>) {
    const attention_taps<R> taps(level, points.position + first, locations, weights);
    for (int64_t lane = 0; lane < std::min<int64_t>(lanes<R>, points.count - first); ++lane) {
      point_taps<Channels, 4, const T>(stored_pixels<T>{values}, taps, lane)
          .template gather<true>(values.pitch, rows + points.query[first + lane] * values.pitch);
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
    const int64_t pixel_bytes = pitch * int64_t{sizeof(R)};
    first += 2 * lanes<R>;
    if (first >= points.count || pixels * pixel_bytes <= 2 * l2_tile_bytes) return;
    const attention_taps<R> taps(level, points.position + first, locations, weights);
    std::memcpy(pixel_, taps.pixel, sizeof pixel_);
    bytes_ = pixel_bytes;
  }

  template <class T>
  STRIDA_INLINE void fetch(int64_t lane, const T* values, int64_t stride) const {
    if (bytes_ == 0) return;
    STRIDA_UNROLL
    for (int tap = 0; tap < 4; ++tap)
      prefetch_bytes(values + std::max(pixel_[tap][lane], 0) * stride,
                     bytes_ * int64_t{sizeof(T)} / int64_t{sizeof(R)});
  }

 private:
  int64_t bytes_ = 0;
  int32_t pixel_[4][lanes<R>] = {};
};

/// Scatters the gradients in `rows` into `sums`, whose pixel -1 takes the taps outside. Each
/// point's gradients take the place of its location and weight.
template <class Channels, class T, class R>
[[gnu::noinline]] void differentiate_level(const typename deformable_attention_op<R>::level& level,
                                           level_points points, R* locations, R* weights,
                                           head_pixels values, const R* rows, R* sums) {
  using V = wide<R>;
  for (int64_t first = 0; first < points.count; first += lanes<R>) {
    const attention_taps<R> taps(level, points.position + first, locations, weights);
    const pixels_ahead<R> ahead(level, points, first, locations, weights, values.pitch);
    const int64_t count = std::min<int64_t>(lanes<R>, points.count - first);
    R dots[lanes<R>][4] = {};
    for (int64_t lane = 0; lane < count; ++lane) {
      ahead.fetch(lane, stored_pixels<T>{values}[0], values.stride / int64_t{sizeof(T)});
      ahead.fetch(lane, sums, values.pitch);
      const R* const upstream = rows + points.query[first + lane] * values.pitch;
      point_taps<Channels, 4, const T>(stored_pixels<T>{values}, taps, lane)
          .dot(values.pitch, upstream, dots[lane]);
      point_taps<Channels, 4, R>(pitched<R>{sums, values.pitch}, taps, lane)
          .scatter(values.pitch, upstream);
    }
    V dot[4];
    V weighted[4];
    transpose_dots(dots, dot);
    STRIDA_UNROLL
    for (int tap = 0; tap < 4; ++tap) {
      weighted[tap] = taps.masked(tap, 2 * taps.attention * dot[tap]);
      dot[tap] = taps.masked(tap, dot[tap]);
    }
    const V by_x = blend(taps.along[0].derivative, taps.along[1].weight, weighted);
    const V by_y = blend(taps.along[0].weight, taps.along[1].derivative, weighted);
    const V by_attention = blend(taps.along[0].weight, taps.along[1].weight, dot);
    for (int64_t lane = 0; lane < count; ++lane) {
      const int64_t position = points.position[first + lane];
      locations[2 * position] = by_x[lane];
      locations[2 * position + 1] = by_y[lane];
      weights[position] = by_attention[lane];
    }
  }
}
