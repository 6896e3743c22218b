// A channel gets the same bits in a run of any length, and so however the channels are shared out.

template <class V, int Taps>
STRIDA_INLINE V weighted_sum(const V (&weight)[Taps], const V* value) {
  V sum = weight[0] * value[0];
  STRIDA_UNROLL
  for (int k = 1; k < Taps; ++k) sum = multiply_add(weight[k], value[k], sum);
  return sum;
}

/// A granule from each of the points lane, lane + granule_lanes, ...
template <class R, class Pointer>
STRIDA_INLINE wide<R> load_granules(int lane, const Pointer& pointer) {
  granule<R> parts[granules];
  STRIDA_UNROLL
  for (int part = 0; part < granules; ++part)
    parts[part] = load<granule<R>>(pointer(lane + part * granule_lanes<R>));
  return join_granules<R>(parts);
}

/// Calls visit(first channel, the lanes that are new channels) for each vector.
template <class V, last_vector Last, class Visit>
STRIDA_INLINE void for_each_vector(int64_t channels, const Visit& visit) {
  constexpr int64_t size = lanes_of<V>;
  if constexpr (Last == last_vector::padded) {
    for (int64_t c = 0; c < channels; c += size) visit(c, ~mask_t<V>{});
  } else {
    int64_t c = 0;
    for (; c + size <= channels; c += size) visit(c, ~mask_t<V>{});
    const int64_t first = Last == last_vector::overlaps ? channels - size : c;
    if (c < channels) visit(first, lanes_between<V>(c - first, channels - first));
  }
}

/// One point's taps in registers, which take its channels in vectors V.
template <class V, int Taps, class T, last_vector Last = last_vector::padded>
class point_taps {
 public:
  using R = lane_t<V>;

  /// tap_at(number) gives a `weighted_tap` with a pointer.
  template <class TapAt>
  STRIDA_INLINE explicit point_taps(const TapAt& tap_at) {
    STRIDA_UNROLL
    for (int tap = 0; tap < Taps; ++tap) {
      const auto [pixel, weight] = tap_at(tap);
      pixel_[tap] = pixel;
      weight_[tap] = splat<V>(weight);
    }
  }

  /// A point of a table, whose pixel number i lies at pixels[i].
  template <class Pixels, class Table>
  STRIDA_INLINE point_taps(const Pixels& pixels, const Table& table, int64_t point)
      : point_taps([&](int tap) STRIDA_INLINE_LAMBDA {
          const weighted_tap<R> listed = table(point, tap);
          return weighted_tap<R, T*>{pixels[listed.pixel], listed.weight};
        }) {}

  /// Writes the weighted sum of the pixels to `row`, or adds it. There is at least one channel.
  template <bool Adds = false>
  STRIDA_INLINE void gather(int64_t channels, R* row) const {
    static_assert(!Adds || Last == last_vector::padded);
    const int64_t last = channels - lanes_of<V>;
    for (int64_t c = 0;; c += lanes_of<V>) {
      if constexpr (Last == last_vector::overlaps) c = std::min(c, last);
      V value[Taps];
      STRIDA_UNROLL
      for (int tap = 0; tap < Taps; ++tap) value[tap] = load<V>(pixel_[tap] + c);
      const V sum = weighted_sum(weight_, value);
      store(row + c, Adds ? load<V>(row + c) + sum : sum);
      if (c >= last) return;
    }
  }

  /// Adds `row`, weighted, to each pixel.
  STRIDA_INLINE void scatter(int64_t channels, const R* row) const {
    for_each_vector<V, Last>(channels, [&](int64_t c, mask_t<V> used) STRIDA_INLINE_LAMBDA {
      const V value = keep(used, load<V>(row + c));
      STRIDA_UNROLL
      for (int tap = 0; tap < Taps; ++tap)
        store(pixel_[tap] + c,
              multiply_add(keep(used, weight_[tap]), value, load<V>(pixel_[tap] + c)));
    });
  }

  /// Writes the dot product of `row` with each pixel.
  STRIDA_INLINE void dot(int64_t channels, const R* row, R (&dots)[Taps]) const {
    // A granule's worth of taps share the shuffles that add up their lanes.
    constexpr int side = granule_lanes<R>;
    static_assert(Taps % side == 0);
    STRIDA_UNROLL
    for (int first = 0; first < Taps; first += side) {
      V sums[side] = {};
      for_each_vector<V, Last>(channels, [&](int64_t c, mask_t<V> used) STRIDA_INLINE_LAMBDA {
        const V value = keep(used, load<V>(row + c));
        STRIDA_UNROLL
        for (int i = 0; i < side; ++i)
          sums[i] = multiply_add(keep(used, load<V>(pixel_[first + i] + c)), value, sums[i]);
      });
      if constexpr (lanes_of<V> == 1) {
        STRIDA_UNROLL
        for (int i = 0; i < side; ++i) dots[first + i] = sums[i][0];
      } else {
        store(dots + first, fold_granules(sum_granules(sums)));
      }
    }
  }

 private:
  T* pixel_[Taps];
  V weight_[Taps];
};

/// Turns the dots of a vector of points into a vector for each tap.
template <class R, int Taps>
STRIDA_INLINE void transpose_dots(const R (*dots)[Taps], wide<R> (&by_tap)[Taps]) {
  constexpr int side = granule_lanes<R>;
  STRIDA_UNROLL
  for (int first = 0; first < Taps; first += side) {
    wide<R> square[side];
    STRIDA_UNROLL
    for (int i = 0; i < side; ++i)
      square[i] =
          load_granules<R>(i, [&](int point) STRIDA_INLINE_LAMBDA { return dots[point] + first; });
    transpose_granules(square);
    STRIDA_UNROLL
    for (int i = 0; i < side; ++i) by_tap[first + i] = square[i];
  }
}

// The kernels for the first `count` points of a table, each of which has a row of `rows`.

template <class Table, class T, last_vector Last>
using taps_of_table = point_taps<wide<std::remove_const_t<T>>, Table::taps, T, Last>;

template <class R, class Table, last_vector Last = last_vector::padded>
void weighted_gather(const Table& table, int64_t count, pitched<const R> pixels, int64_t channels,
                     pitched<R> rows) {
  for (int64_t i = 0; i < count; ++i)
    taps_of_table<Table, const R, Last>(pixels, table, i).gather(channels, rows[i]);
}

/// The points are added in order.
template <class R, class Table, last_vector Last = last_vector::padded>
void weighted_scatter(const Table& table, int64_t count, pitched<R> pixels, int64_t channels,
                      pitched<const R> rows) {
  for (int64_t i = 0; i < count; ++i)
    taps_of_table<Table, R, Last>(pixels, table, i).scatter(channels, rows[i]);
}

template <class R, class Table, last_vector Last = last_vector::padded>
void tap_dots(const Table& table, int64_t count, pitched<const R> pixels, int64_t channels,
              pitched<const R> rows, R (*dots)[Table::taps]) {
  for (int64_t i = 0; i < count; ++i)
    taps_of_table<Table, const R, Last>(pixels, table, i).dot(channels, rows[i], dots[i]);
}

// Lists of any length do not fit in registers, so their kernels hold channels there instead.

/// Adds the weighted pixels to `row` if they are constant, and otherwise the weighted row to them.
template <int Vectors, class Pixel, class R, class Row>
STRIDA_INLINE void follow_lists(Pixel* pixels, tap_list<R> down, tap_list<R> across, Row* row) {
  using V = wide<R>;
  constexpr bool gathers = std::is_const_v<Pixel>;
  V held[Vectors];
  STRIDA_UNROLL
  for (int i = 0; i < Vectors; ++i) held[i] = load<V>(row + i * lanes<R>);
  for (const weighted_tap<R>& y : down) {
    for (const weighted_tap<R>& x : across) {
      const V weight = splat<V>(y.weight * x.weight);
      Pixel* const pixel = pixels + y.pixel + x.pixel;
      STRIDA_UNROLL
      for (int i = 0; i < Vectors; ++i) {
        Pixel* const at = pixel + i * lanes<R>;
        if constexpr (gathers) {
          held[i] = multiply_add(weight, load<V>(at), held[i]);
        } else {
          store(at, multiply_add(weight, held[i], load<V>(at)));
        }
      }
    }
  }
  if constexpr (gathers) {
    STRIDA_UNROLL
    for (int i = 0; i < Vectors; ++i) store(row + i * lanes<R>, held[i]);
  }
}

template <class Pixel, class R, class Row>
void follow_separable_taps(Pixel* pixels, separable_taps<R> job, Row* row) {
  for (int64_t i = 0; i < job.count; ++i, row += job.pitch) {
    int64_t c = 0;
    for (; c + 3 * lanes<R> < job.channels; c += 4 * lanes<R>)
      follow_lists<4>(pixels + c, job.rows, job.cols[i], row + c);
    for (; c < job.channels; c += lanes<R>)
      follow_lists<1>(pixels + c, job.rows, job.cols[i], row + c);
  }
}

/// Adds the weighted pixels, which are padded, to the rows.
template <class R>
inline constexpr auto separable_gather = follow_separable_taps<const R, R, R>;

/// Adds the weighted rows to the pixels.
template <class R>
inline constexpr auto separable_scatter = follow_separable_taps<R, R, const R>;
