// The kernels that read the input at a chunk's taps: the forward pass, and the grid's gradient.

template <class V, int Taps>
STRIDA_INLINE V weighted_sum(const V (&weight)[Taps], const V (&value)[Taps]) {
  V sum = weight[0] * value[0];
  STRIDA_UNROLL
  for (int k = 1; k < Taps; ++k) sum += weight[k] * value[k];
  return sum;
}

template <class V, int Taps>
STRIDA_INLINE V interpolate(const V (&x)[Taps], const V (&y)[Taps], const V (&value)[Taps][Taps]) {
  if constexpr (Taps == 1) return value[0][0];
  V rows[Taps];
  STRIDA_UNROLL
  for (int j = 0; j < Taps; ++j) rows[j] = weighted_sum(x, value[j]);
  return weighted_sum(y, rows);
}

/// A table's weights or slopes: one point's in every lane, or with `lane` -1, the whole group's.
template <class V, class R, int Taps, int Size>
STRIDA_INLINE void load_factors(const R (&table)[2][Taps][Size], int lane, V (&factor)[2][Taps]) {
  STRIDA_UNROLL
  for (int i = 0; i < 2 * Taps; ++i) {
    const R* const row = table[i / Taps][i % Taps];
    factor[i / Taps][i % Taps] = Taps == 1 ? V{} : lane < 0 ? load<V>(row) : splat<V>(row[lane]);
  }
}

/// Calls visit(point, group, lane, cells), where cells[j][i] points at the channels of a tap, or at
/// `zeros`. At least a vector V may be loaded from each.
template <class V, class T, class R, int Taps, class Visit>
STRIDA_INLINE void for_each_cell_set(const image_planes<T>& image, const T* zeros, int64_t ahead,
                                     const tap_group<R, Taps>* groups, int64_t count,
                                     const Visit& visit) {
  constexpr int size = lanes<R>;
  const T* const data = image.data;
  const int64_t x_stride = image.stride[0];
  const int64_t y_stride = image.stride[1];
  const int64_t run_bytes = image.channels * int64_t{sizeof(T)};
  T spare[Taps][Taps][lanes_of<V>];
  for (int64_t first = 0; first < count; first += size) {
    const tap_group<R, Taps>& group = groups[first / size];
    const int end = static_cast<int>(std::min<int64_t>(size, count - first));
    for (int lane = 0; lane < end; ++lane) {
      if (const auto next = static_cast<std::size_t>(first + lane + ahead); ahead > 0 && int64_t(next) < count) {
        const int32_t corner = groups[next / size].corner[next % size];
        for (int tap = 0; tap < Taps * Taps && corner != irregular; ++tap) {
          prefetch_bytes(data + corner + tap / Taps * y_stride + tap % Taps * x_stride, run_bytes);
        }
      }
      const T* cells[Taps][Taps];
      if (const int32_t corner = group.corner[lane]; corner != irregular) [[likely]] {
        STRIDA_UNROLL
        for (int tap = 0; tap < Taps * Taps; ++tap) {
          cells[tap / Taps][tap % Taps] = data + corner + tap / Taps * y_stride + tap % Taps * x_stride;
        }
      } else {
        STRIDA_UNROLL
        for (int tap = 0; tap < Taps * Taps; ++tap) {
          const int32_t x = group.index[0][tap % Taps][lane];
          const int32_t y = group.index[1][tap / Taps][lane];
          const T* cell = zeros;
          if (image.contains(x, y)) {
            cell = data + y * y_stride + x * x_stride;
            if (cell - data > image.last_readable) [[unlikely]] {
              T* const copy = spare[tap / Taps][tap % Taps];
              store(copy, load_first<V>(cell, image.channels));
              cell = copy;
            }
          }
          cells[tap / Taps][tap % Taps] = cell;
        }
      }
      visit(first + lane, group, lane, cells);
    }
  }
}

template <class V, class T, int Taps>
STRIDA_INLINE void load_cells(const T* const (&cells)[Taps][Taps], int64_t channel,
                              V (&value)[Taps][Taps]) {
  STRIDA_UNROLL
  for (int tap = 0; tap < Taps * Taps; ++tap) {
    value[tap / Taps][tap % Taps] = load<V>(cells[tap / Taps][tap % Taps] + channel);
  }
}

/// Writes out[point][channel]. With `Single`, one vector holds all the channels, and its spare lanes
/// spill into the next point's place. Otherwise the last vector overlaps the one before.
template <class V, bool Single, class T, class R, int Taps>
[[gnu::noinline]] void sample_across_channels(const image_planes<T>& image, const T* zeros,
                                              int64_t ahead, const tap_group<R, Taps>* groups,
                                              int64_t count, R* out) {
  const int64_t channels = image.channels;
  const int64_t last = Single ? 0 : channels - lanes_of<V>;
  for_each_cell_set<V>(
      image, zeros, Single ? 0 : ahead, groups, count,
      [&](int64_t point, const auto& group, int lane, const T* const(&cells)[Taps][Taps]) {
        V weight[2][Taps];
        V value[Taps][Taps];
        load_factors(group.weight, lane, weight);
        for (int64_t channel = 0;; channel += lanes_of<V>) {
          channel = std::min(channel, last);
          load_cells(cells, channel, value);
          store(out + point * channels + channel, interpolate(weight[0], weight[1], value));
          if (channel == last) break;
        }
      });
}

/// Adds each point's gradient by (x, y) to `sums`, given upstream[point][channel].
template <class V, bool Single, class T, class R, int Taps>
[[gnu::noinline]] void slopes_across_channels(const image_planes<T>& image, const T* zeros,
                                              int64_t ahead, const tap_group<R, Taps>* groups,
                                              int64_t count, const R* upstream, R* sums) {
  const int64_t channels = image.channels;
  const int64_t last = Single ? 0 : channels - lanes_of<V>;
  const auto fresh = Single ? lanes_between<V>(0, channels)
                            : lanes_between<V>(round_up(last, lanes_of<V>) - last, lanes_of<V>);
  for_each_cell_set<V>(
      image, zeros, Single ? 0 : ahead, groups, count,
      [&](int64_t point, const auto& group, int lane, const T* const(&cells)[Taps][Taps]) {
        // The sum over channels comes first, so the weights are applied once a point.
        const R* const g = upstream + point * channels;
        V total[Taps][Taps];
        load_cells(cells, last, total);
        const V g_last = load<V>(g + last);
        STRIDA_UNROLL
        for (int tap = 0; tap < Taps * Taps; ++tap) {
          V& sum = total[tap / Taps][tap % Taps];
          sum = Single ? sum : keep(fresh, sum * g_last);
        }
        for (int64_t channel = 0; channel < last; channel += lanes_of<V>) {
          V value[Taps][Taps];
          load_cells(cells, channel, value);
          STRIDA_UNROLL
          for (int tap = 0; tap < Taps * Taps; ++tap) {
            total[tap / Taps][tap % Taps] += value[tap / Taps][tap % Taps] * load<V>(g + channel);
          }
        }
        V weight[2][Taps];
        V slope[2][Taps];
        load_factors(group.weight, lane, weight);
        load_factors(group.slope, lane, slope);
        V by_x = interpolate(slope[0], weight[1], total);
        V by_y = interpolate(weight[0], slope[1], total);
        if constexpr (Single) {
          by_x = keep(fresh, by_x * g_last);
          by_y = keep(fresh, by_y * g_last);
        }
        auto pair = fold_granules(shuffle<zip<0>>(by_x, by_y) + shuffle<zip<1>>(by_x, by_y));
        if constexpr (granule_lanes<R> == 4) pair += shuffle<swap_halves>(pair, pair);
        store(sums + 2 * point, load<vec<R, 2>>(sums + 2 * point) + load_bits<vec<R, 2>>(&pair));
      });
}

/// Calls kernel(vector type, whether one vector holds all the channels).
template <class R, class Kernel>
STRIDA_INLINE void with_channel_vector(int64_t channels, const Kernel& kernel) {
  if (channels <= granule_lanes<R>) return kernel(granule<R>{}, std::true_type{});
  if (channels < lanes<R>) return kernel(granule<R>{}, std::false_type{});
  if constexpr (granules > 1) {
    if (channels == lanes<R>) return kernel(wide<R>{}, std::true_type{});
  }
  kernel(wide<R>{}, std::false_type{});
}

/// One element for each lane.
template <class V, class T>
STRIDA_INLINE V gather(const T* data, const int32_t* offsets) {
  rebind<stored_lane_t<T>, V> stored;
  STRIDA_UNROLL
  for (int lane = 0; lane < lanes_of<V>; ++lane) {
    stored[lane] = load_bits<stored_lane_t<T>>(data + offsets[lane]);
  }
  return from_stored<V, T>(stored);
}

/// Two neighbouring elements for each lane, with one load a pair.
template <class R, class T>
STRIDA_INLINE void gather_pairs(const T* data, const int64_t (&offsets)[lanes<R>], wide<R> (&value)[2]) {
  constexpr int pairs = granule_lanes<R> / 2;
  wide<R> halves[2];
  STRIDA_UNROLL
  for (int side = 0; side < 2; ++side) {
    const auto offset = [&](int pair) { return offsets[(pair / pairs * 2 + side) * pairs + pair % pairs]; };
    if constexpr (sizeof(T) == 8) {
      granule<R> parts[granules];
      STRIDA_UNROLL
      for (int part = 0; part < granules; ++part) parts[part] = load<granule<R>>(data + offset(part));
      halves[side] = join_granules<R>(parts);
    } else {
      using word = std::conditional_t<sizeof(T) == 4, double, std::uint32_t>;
      const auto words = [&]<int... Pair>(std::integer_sequence<int, Pair...>) {
        return vec<word, sizeof...(Pair)>{load_bits<word>(data + offset(Pair))...};
      }(std::make_integer_sequence<int, lanes<R> / 2>{});
      halves[side] = from_stored<wide<R>, T>(as<rebind<stored_lane_t<T>, wide<R>>>(words));
    }
  }
  value[0] = shuffle<unzip<0>>(halves[0], halves[1]);
  value[1] = shuffle<unzip<1>>(halves[0], halves[1]);
}

/// Calls visit(channel, values) with each channel's values at the taps of one group.
template <class T, class R, int Taps, class Visit>
STRIDA_INLINE void for_each_plane(const image_planes<T>& image, const tap_group<R, Taps>& group,
                                  const Visit& visit) {
  using V = wide<R>;
  using ints = typename tap_group<R, Taps>::ints;
  using words = rebind<std::uint32_t, ints>;
  V value[Taps][Taps];
  if constexpr (Taps > 1) {
    if (image.stride[0] == 1 && sign_bits(load_bits<ints>(group.corner) == irregular) == 0) {
      int64_t corners[lanes<R>];
      STRIDA_UNROLL
      for (int lane = 0; lane < lanes<R>; ++lane) corners[lane] = group.corner[lane];
      for (int64_t channel = 0; channel < image.channels; ++channel) {
        STRIDA_UNROLL
        for (int tap = 0; tap < Taps * Taps; tap += 2) {
          V pair[2];
          gather_pairs<R>(image.data + channel * image.channel_stride + tap / Taps * image.stride[1] + tap % Taps, corners, pair);
          value[tap / Taps][tap % Taps] = pair[0];
          value[tap / Taps][tap % Taps + 1] = pair[1];
        }
        visit(channel, value);
      }
      return;
    }
  }
  int32_t offsets[Taps * Taps][lanes<R>];
  mask_t<V> inside[Taps * Taps];
  unsigned any_inside = 0;
  for (int tap = 0; tap < Taps * Taps; ++tap) {
    const auto x = load_bits<words>(group.index[0][tap % Taps]);
    const auto y = load_bits<words>(group.index[1][tap / Taps]);
    const ints contained = (x < unsigned(image.length[0])) & (y < unsigned(image.length[1]));
    store_bits(offsets[tap], keep(contained, x * unsigned(image.stride[0]) + y * unsigned(image.stride[1])));
    inside[tap] = __builtin_convertvector(contained, mask_t<V>);
    any_inside |= sign_bits(contained);
  }
  for (int64_t channel = 0; channel < image.channels; ++channel) {
    const T* const plane = image.data + channel * image.channel_stride;
    for (int tap = 0; tap < Taps * Taps; ++tap) {
      value[tap / Taps][tap % Taps] = any_inside != 0 ? keep(inside[tap], gather<V>(plane, offsets[tap])) : V{};
    }
    visit(channel, value);
  }
}

/// Writes out[channel][point], in whole vectors, with `pitch` between channels.
template <class T, class R, int Taps>
[[gnu::noinline]] void sample_across_points(image_planes<T> image, const tap_group<R, Taps>* groups,
                                            int64_t count, R* out, int64_t pitch) {
  using V = wide<R>;
  for (int64_t first = 0; first < count; first += lanes<R>, ++groups) {
    V weight[2][Taps];
    load_factors(groups->weight, -1, weight);
    for_each_plane(image, *groups, [&](int64_t channel, const V(&value)[Taps][Taps]) {
      store(out + channel * pitch + first, interpolate(weight[0], weight[1], value));
    });
  }
}

/// Adds each point's gradient by (x, y) to `sums`, given upstream[channel][point].
template <class T, class R, int Taps>
[[gnu::noinline]] void slopes_across_points(image_planes<T> image, const tap_group<R, Taps>* groups,
                                            int64_t count, const R* upstream, int64_t pitch, R* sums) {
  using V = wide<R>;
  for (int64_t first = 0; first < count; first += lanes<R>, ++groups) {
    V total[Taps][Taps] = {};
    for_each_plane(image, *groups, [&](int64_t channel, const V(&value)[Taps][Taps]) {
      const V g = load_up_to<V>(upstream + channel * pitch + first, count - first);
      STRIDA_UNROLL
      for (int tap = 0; tap < Taps * Taps; ++tap) total[tap / Taps][tap % Taps] += g * value[tap / Taps][tap % Taps];
    });
    V weight[2][Taps];
    V slope[2][Taps];
    load_factors(groups->weight, -1, weight);
    load_factors(groups->slope, -1, slope);
    const V by_x = interpolate(slope[0], weight[1], total);
    const V by_y = interpolate(weight[0], slope[1], total);
    const V pairs[2] = {shuffle<zip<0>>(by_x, by_y), shuffle<zip<1>>(by_x, by_y)};
    STRIDA_UNROLL
    for (int part = 0; part < 2 * granules; ++part) {
      R* const sum = sums + 2 * first + part * granule_lanes<R>;
      store(sum, load<granule<R>>(sum) + granule_at(pairs[part % 2], part / 2));
    }
  }
}
