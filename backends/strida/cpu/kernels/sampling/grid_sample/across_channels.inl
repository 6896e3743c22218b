// Kernels for contiguous channels, in which a vector holds several channels of a point.

/// Where the channels of each tap of a group's points lie: in the image, or in its zeros. At least
/// a granule may be loaded from each.
template <class T, class R, int Taps>
struct tap_cells {
  const T* at[lanes<R>][Taps * Taps];
  T spare[lanes<R>][Taps * Taps][granule_lanes<R>];

  [[gnu::noinline]] void find(const image_planes<T>& image, const tap_group<R, Taps>& group) {
    using words = vec<std::uint32_t, lanes<R>>;
    using ints = typename tap_group<R, Taps>::ints;
    for (int tap = 0; tap < Taps * Taps; ++tap) {
      const auto x = load_bits<words>(group.index[0][tap % Taps]);
      const auto y = load_bits<words>(group.index[1][tap / Taps]);
      const ints inside = (x < unsigned(image.length[0])) & (y < unsigned(image.length[1]));
      const auto offset =
          keep(inside, as<ints>(x * unsigned(image.stride[0]) + y * unsigned(image.stride[1])));
      const T* const bases[] = {image.data, image.zeros};
      for (int lane = 0; lane < lanes<R>; ++lane) {
        at[lane][tap] = bases[inside[lane] + 1] + offset[lane];
        if (offset[lane] <= image.last_readable || inside[lane] == 0) [[likely]]
          continue;
        store(spare[lane][tap], load_first<granule<R>>(at[lane][tap], image.channels));
        at[lane][tap] = spare[lane][tap];
      }
    }
  }
};

/// Fetches the rows of taps of one point, `bytes` from each.
template <int Taps, class T>
STRIDA_INLINE void fetch_taps(const T* data, int32_t corner, int64_t row_stride, int64_t bytes) {
  STRIDA_UNROLL
  for (int row = 0; row < Taps; ++row) {
    prefetch_bytes(data + (corner != irregular ? corner + row * row_stride : 0), bytes);
  }
}

/// How many groups ahead a kernel fetches its taps, in an image too large for the cache.
inline constexpr int64_t groups_ahead = 8;

/// Calls visit(first point, group, cell) for each group, where cell(lane, tap) points at channels.
/// With `Inline`, the visitor is compiled a second time for groups that lie wholly inside.
template <bool Inline, class T, class R, int Taps, class Visit>
STRIDA_INLINE void for_each_group(const image_planes<T>& planes, const tap_group<R, Taps>* groups,
                                  int64_t count, lookahead& next_planes, const Visit& visit) {
  const image_planes<T> image = planes;
  lookahead next = next_planes;
  tap_cells<T, R, Taps> cells;
  for (int64_t first = 0; first < count; first += lanes<R>, ++groups) {
    next.step();
    for (int64_t ahead = first == 0 ? 0 : groups_ahead;
         Inline && image.far && ahead <= groups_ahead && first + ahead * lanes<R> < count;
         ++ahead) {
      STRIDA_UNROLL
      for (int lane = 0; lane < lanes<R>; lane += 2)
        fetch_taps<Taps>(image.data, groups[ahead].corner[lane], image.stride[1], 1);
    }
    if (Inline && all_regular(*groups)) {
      visit(first, *groups, [&](int lane, int tap) STRIDA_INLINE_LAMBDA {
        return image.data + image.offset(tap % Taps, tap / Taps) + groups->corner[lane];
      });
    } else {
      cells.find(planes, *groups);
      visit(first, *groups,
            [&](int lane, int tap) STRIDA_INLINE_LAMBDA { return cells.at[lane][tap]; });
    }
  }
  next_planes = next;
}

/// A granule of channels from each of the points lane, lane + granule_lanes, ...
template <class R, class Pointer>
STRIDA_INLINE wide<R> load_granules(int lane, const Pointer& pointer) {
  granule<R> parts[granules];
  STRIDA_UNROLL
  for (int part = 0; part < granules; ++part)
    parts[part] = load<granule<R>>(pointer(lane + part * granule_lanes<R>));
  return join_granules<R>(parts);
}

/// For channels that fit in a granule, so that a vector serves several points. Spare lanes spill
/// into the next point's place, and the last group is written whole.
template <class T, class R, int Taps>
[[gnu::noinline]] void sample_few_channels(const image_planes<T>& image,
                                           const tap_group<R, Taps>* groups, int64_t count, R* out,
                                           lookahead& next) {
  using V = wide<R>;
  const int64_t channels = image.channels;
  for_each_group<Taps <= 2>(
      image, groups, count, next,
      [&](int64_t first, const auto& group, const auto& cell) STRIDA_INLINE_LAMBDA {
        V all[2][Taps];
        load_factors(group.weight, -1, all);
        V result[granule_lanes<R>];
        unrolled<granule_lanes<R>>([&](auto lane) STRIDA_INLINE_LAMBDA {
          V weight[2][Taps];
          V value[Taps][Taps];
          STRIDA_UNROLL
          for (int i = 0; i < 2 * Taps; ++i)
            weight[i / Taps][i % Taps] =
                shuffle<repeat<lane>>(all[i / Taps][i % Taps], all[i / Taps][i % Taps]);
          STRIDA_UNROLL
          for (int tap = 0; tap < Taps * Taps; ++tap) {
            value[tap / Taps][tap % Taps] = load_granules<R>(
                lane, [&](int point) STRIDA_INLINE_LAMBDA { return cell(point, tap); });
          }
          result[lane] = blend(weight[0], weight[1], value);
        });
        STRIDA_UNROLL
        for (int lane = 0; lane < lanes<R>; ++lane) {
          store(out + (first + lane) * channels,
                granule_at(result[lane % granule_lanes<R>], lane / granule_lanes<R>));
        }
      });
}

template <class T, class R, int Taps>
[[gnu::noinline]] void slopes_few_channels(const image_planes<T>& image,
                                           const tap_group<R, Taps>* groups, int64_t count,
                                           const R* upstream, R* sums, lookahead& next) {
  using V = wide<R>;
  using mask = mask_t<V>;
  const int64_t channels = image.channels;
  const mask used = (iota<mask>() & (granule_lanes<R> - 1)) < splat<mask>(channels);
  for_each_group<Taps <= 2>(
      image, groups, count, next,
      [&](int64_t first, const auto& group, const auto& cell) STRIDA_INLINE_LAMBDA {
        V g[granule_lanes<R>];
        STRIDA_UNROLL
        for (int lane = 0; lane < granule_lanes<R>; ++lane) {
          g[lane] = load_granules<R>(lane, [&](int point) STRIDA_INLINE_LAMBDA {
            return upstream + (first + point) * channels;
          });
        }
        V total[Taps][Taps];
        STRIDA_UNROLL
        for (int tap = 0; tap < Taps * Taps; ++tap) {
          V products[granule_lanes<R>];
          STRIDA_UNROLL
          for (int lane = 0; lane < granule_lanes<R>; ++lane) {
            products[lane] =
                keep(used, g[lane] * load_granules<R>(lane, [&](int point) STRIDA_INLINE_LAMBDA {
                             return cell(point, tap);
                           }));
          }
          total[tap / Taps][tap % Taps] = sum_granules(products);
        }
        add_slopes(group, total, sums + 2 * first);
      });
}

/// Fetches all the channels of a point a little later, when they fill cache lines of their own.
template <class T, class R, int Taps>
STRIDA_INLINE void fetch_cells(const image_planes<T>& image, const tap_group<R, Taps>* groups,
                               int64_t point, int64_t count) {
  const int64_t bytes = image.channels * int64_t{sizeof(T)};
  const auto later = static_cast<std::size_t>(point + (bytes >= 256 ? 4 : 12));
  if (!image.far || static_cast<int64_t>(later) >= count) return;
  const int32_t corner = groups[later / lanes<R>].corner[later % lanes<R>];
  if (image.stride[0] == image.channels)
    return fetch_taps<Taps>(image.data, corner, image.stride[1], Taps * bytes);
  for (int col = 0; col < Taps && corner != irregular; ++col) {
    fetch_taps<Taps>(image.data, corner + col * image.stride[0], image.stride[1], bytes);
  }
}

/// The last vector V of channels overlaps the one before. With `Single`, it is the only one.
template <class V, bool Single, class T, class R, int Taps>
[[gnu::noinline]] void sample_many_channels(const image_planes<T>& image,
                                            const tap_group<R, Taps>* groups, int64_t count, R* out,
                                            lookahead& next) {
  const int64_t channels = Single ? lanes_of<V> : image.channels;
  const int64_t last = channels - lanes_of<V>;
  for_each_group<Single && Taps <= 2>(
      image, groups, count, next,
      [&](int64_t first, const auto& group, const auto& cell) STRIDA_INLINE_LAMBDA {
        for (int lane = 0; lane < lanes<R>; ++lane) {
          if constexpr (!Single) fetch_cells(image, groups, first + lane, count);
          V weight[2][Taps];
          load_factors(group.weight, lane, weight);
          const T* cells[Taps * Taps];
          STRIDA_UNROLL
          for (int tap = 0; tap < Taps * Taps; ++tap) cells[tap] = cell(lane, tap);
          for (int64_t channel = 0;; channel = std::min(channel + lanes_of<V>, last)) {
            V value[Taps][Taps];
            STRIDA_UNROLL
            for (int tap = 0; tap < Taps * Taps; ++tap)
              value[tap / Taps][tap % Taps] = load<V>(cells[tap] + channel);
            store(out + (first + lane) * channels + channel, blend(weight[0], weight[1], value));
            if (channel == last) break;
          }
        }
      });
}

template <class V, bool Single, class T, class R, int Taps>
[[gnu::noinline]] void slopes_many_channels(const image_planes<T>& image,
                                            const tap_group<R, Taps>* groups, int64_t count,
                                            const R* upstream, R* sums, lookahead& next) {
  constexpr int side = granule_lanes<R>;
  constexpr int squares = Taps * Taps / side;
  const int64_t channels = Single ? lanes_of<V> : image.channels;
  const int64_t last = channels - lanes_of<V>;
  const auto fresh = lanes_between<V>(round_up(last, lanes_of<V>) - last, lanes_of<V>);
  for_each_group<Single && Taps <= 2>(
      image, groups, count, next,
      [&](int64_t first, const auto& group, const auto& cell) STRIDA_INLINE_LAMBDA {
        R dots[lanes<R>][Taps * Taps];
        for (int lane = 0; lane < lanes<R>; ++lane) {
          if constexpr (!Single) fetch_cells(image, groups, first + lane, count);
          const R* const g = upstream + (first + lane) * channels;
          STRIDA_UNROLL
          for (int square = 0; square < squares; ++square) {
            V dot[side];
            const T* cells[side];
            STRIDA_UNROLL
            for (int i = 0; i < side; ++i) {
              cells[i] = cell(lane, square * side + i);
              dot[i] = load<V>(cells[i] + last) * load<V>(g + last);
              if constexpr (!Single) dot[i] = keep(fresh, dot[i]);
            }
            for (int64_t channel = 0; channel < last; channel += lanes_of<V>) {
              STRIDA_UNROLL
              for (int i = 0; i < side; ++i)
                dot[i] += load<V>(cells[i] + channel) * load<V>(g + channel);
            }
            store(dots[lane] + square * side, fold_granules(sum_granules(dot)));
          }
        }
        wide<R> total[Taps][Taps];
        STRIDA_UNROLL
        for (int square = 0; square < squares; ++square) {
          wide<R> rows[side];
          STRIDA_UNROLL
          for (int i = 0; i < side; ++i)
            rows[i] = load_granules<R>(
                i, [&](int point) STRIDA_INLINE_LAMBDA { return dots[point] + square * side; });
          transpose_granules(rows);
          STRIDA_UNROLL
          for (int i = 0; i < side; ++i)
            total[(square * side + i) / Taps][(square * side + i) % Taps] = rows[i];
        }
        add_slopes(group, total, sums + 2 * first);
      });
}

/// Writes out[point][channel] for whole groups of points.
template <class T, class R, int Taps>
void sample_across_channels(const image_planes<T>& image, const void* table, int64_t count, R* out,
                            lookahead& next) {
  const auto* groups = static_cast<const tap_group<R, Taps>*>(table);
  if (image.channels <= granule_lanes<R>)
    return sample_few_channels(image, groups, count, out, next);
  if constexpr (granules > 1) {
    if (image.channels < lanes<R>)
      return sample_many_channels<granule<R>, false>(image, groups, count, out, next);
    if (Taps == 2 && image.channels == lanes<R>)
      return sample_many_channels<wide<R>, Taps == 2>(image, groups, count, out, next);
  }
  sample_many_channels<wide<R>, false>(image, groups, count, out, next);
}

/// Adds each point's gradient by (x, y) to `sums`, given upstream[point][channel] for whole groups.
template <class T, class R, int Taps>
void slopes_across_channels(const image_planes<T>& image, const void* table, int64_t count,
                            const R* upstream, R* sums, lookahead& next) {
  const auto* groups = static_cast<const tap_group<R, Taps>*>(table);
  if (image.channels <= granule_lanes<R>)
    return slopes_few_channels(image, groups, count, upstream, sums, next);
  if constexpr (granules > 1) {
    if (image.channels < lanes<R>)
      return slopes_many_channels<granule<R>, false>(image, groups, count, upstream, sums, next);
    if (Taps == 2 && image.channels == lanes<R>)
      return slopes_many_channels<wide<R>, Taps == 2>(image, groups, count, upstream, sums, next);
  }
  slopes_many_channels<wide<R>, false>(image, groups, count, upstream, sums, next);
}
