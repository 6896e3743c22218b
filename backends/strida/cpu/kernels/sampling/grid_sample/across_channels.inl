// Kernels for contiguous channels, in which a vector holds several channels of a point.

/// Where the channels of each tap of a group's points lie: in the image, or in its zeros. At least
/// a granule may be loaded from each.
template <class T, class R, int Taps>
struct tap_pixels {
  const T* at[lanes<R>][Taps * Taps];
  T spare[lanes<R>][Taps * Taps][granule_lanes<R>];

  [[gnu::noinline]] void find(const image_planes<T>& image, const tap_group<R, Taps>& group) {
    using ints = typename tap_group<R, Taps>::ints;
    for (int tap = 0; tap < Taps * Taps; ++tap) {
      ints offset;
      const ints inside = group.locate(tap, image.length, image.stride, 0, offset);
      offset = keep(inside, offset);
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

/// Calls visit(first point, group, pixel) for each group, where pixel(lane, tap) points at
/// channels. With `Inline`, the visitor is compiled a second time for groups that lie wholly
/// inside.
template <bool Inline, class T, class R, int Taps, class Visit>
STRIDA_INLINE void for_each_group(const image_planes<T>& planes, const tap_group<R, Taps>* groups,
                                  int64_t count, lookahead& next_planes, const Visit& visit) {
  const image_planes<T> image = planes;
  lookahead next = next_planes;
  tap_pixels<T, R, Taps> pixels;
  for (int64_t first = 0; first < count; first += lanes<R>, ++groups) {
    next.step();
    for (int64_t ahead = first == 0 ? 0 : groups_ahead;
         Inline && image.uncached && ahead <= groups_ahead && first + ahead * lanes<R> < count;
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
      pixels.find(planes, *groups);
      visit(first, *groups,
            [&](int lane, int tap) STRIDA_INLINE_LAMBDA { return pixels.at[lane][tap]; });
    }
  }
  next_planes = next;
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
      [&](int64_t first, const auto& group, const auto& pixel) STRIDA_INLINE_LAMBDA {
        V all[2][Taps];
        load_factors(group.weight, all);
        V result[granule_lanes<R>];
        unrolled<granule_lanes<R>>([&](auto lane) STRIDA_INLINE_LAMBDA {
          V weight[2][Taps];
          V value[Taps * Taps];
          STRIDA_UNROLL
          for (int i = 0; i < 2 * Taps; ++i)
            weight[i / Taps][i % Taps] =
                shuffle<repeat<lane>>(all[i / Taps][i % Taps], all[i / Taps][i % Taps]);
          STRIDA_UNROLL
          for (int tap = 0; tap < Taps * Taps; ++tap) {
            value[tap] = load_granules<R>(
                lane, [&](int point) STRIDA_INLINE_LAMBDA { return pixel(point, tap); });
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
[[gnu::noinline]] void grid_gradient_few_channels(const image_planes<T>& image,
                                                  const tap_group<R, Taps>* groups, int64_t count,
                                                  const R* upstream, R* sums, lookahead& next) {
  using V = wide<R>;
  using mask = mask_t<V>;
  const int64_t channels = image.channels;
  const mask used = (iota<mask>() & (granule_lanes<R> - 1)) < splat<mask>(channels);
  for_each_group<Taps <= 2>(
      image, groups, count, next,
      [&](int64_t first, const auto& group, const auto& pixel) STRIDA_INLINE_LAMBDA {
        V g[granule_lanes<R>];
        STRIDA_UNROLL
        for (int lane = 0; lane < granule_lanes<R>; ++lane) {
          g[lane] = load_granules<R>(lane, [&](int point) STRIDA_INLINE_LAMBDA {
            return upstream + (first + point) * channels;
          });
        }
        V total[Taps * Taps];
        STRIDA_UNROLL
        for (int tap = 0; tap < Taps * Taps; ++tap) {
          V products[granule_lanes<R>];
          STRIDA_UNROLL
          for (int lane = 0; lane < granule_lanes<R>; ++lane) {
            products[lane] =
                keep(used, g[lane] * load_granules<R>(lane, [&](int point) STRIDA_INLINE_LAMBDA {
                             return pixel(point, tap);
                           }));
          }
          total[tap] = sum_granules(products);
        }
        add_grid_gradient(group, total, sums + 2 * first);
      });
}

/// Fetches all the channels of a point a little later, when they fill cache lines of their own.
template <class T, class R, int Taps>
STRIDA_INLINE void fetch_pixels(const image_planes<T>& image, const tap_group<R, Taps>* groups,
                                int64_t point, int64_t count) {
  const int64_t bytes = image.channels * int64_t{sizeof(T)};
  const auto later = static_cast<std::size_t>(point + (bytes >= 256 ? 4 : 12));
  if (!image.uncached || static_cast<int64_t>(later) >= count) return;
  const int32_t corner = groups[later / lanes<R>].corner[later % lanes<R>];
  if (image.stride[0] == image.channels)
    return fetch_taps<Taps>(image.data, corner, image.stride[1], Taps * bytes);
  for (int col = 0; col < Taps && corner != irregular; ++col) {
    fetch_taps<Taps>(image.data, corner + col * image.stride[0], image.stride[1], bytes);
  }
}

/// With `Single`, the channels are one vector V.
template <class V, bool Single, class T, class R, int Taps>
[[gnu::noinline]] void sample_many_channels(const image_planes<T>& image,
                                            const tap_group<R, Taps>* groups, int64_t count, R* out,
                                            lookahead& next) {
  const int64_t channels = Single ? lanes_of<V> : image.channels;
  for_each_group<Single && Taps <= 2>(
      image, groups, count, next,
      [&](int64_t first, const auto& group, const auto& pixel) STRIDA_INLINE_LAMBDA {
        R weights[Taps * Taps][lanes<R>];
        group.multiply_weights(weights);
        for (int lane = 0; lane < lanes<R>; ++lane) {
          if constexpr (!Single) fetch_pixels(image, groups, first + lane, count);
          const point_taps<V, Taps * Taps, const T, last_vector::overlaps> taps(
              [&](int tap) STRIDA_INLINE_LAMBDA {
                return weighted_tap<R, const T*>{pixel(lane, tap),
                                                 Taps == 1 ? 1 : weights[tap][lane]};
              });
          taps.gather(channels, out + (first + lane) * channels);
        }
      });
}

template <class V, bool Single, class T, class R, int Taps>
[[gnu::noinline]] void grid_gradient_many_channels(const image_planes<T>& image,
                                                   const tap_group<R, Taps>* groups, int64_t count,
                                                   const R* upstream, R* sums, lookahead& next) {
  const int64_t channels = Single ? lanes_of<V> : image.channels;
  for_each_group<Single && Taps <= 2>(
      image, groups, count, next,
      [&](int64_t first, const auto& group, const auto& pixel) STRIDA_INLINE_LAMBDA {
        R dots[lanes<R>][Taps * Taps];
        for (int lane = 0; lane < lanes<R>; ++lane) {
          if constexpr (!Single) fetch_pixels(image, groups, first + lane, count);
          const point_taps<V, Taps * Taps, const T, last_vector::overlaps> taps(
              [&](int tap) STRIDA_INLINE_LAMBDA {
                return weighted_tap<R, const T*>{pixel(lane, tap), 1};
              });
          taps.dot(channels, upstream + (first + lane) * channels, dots[lane]);
        }
        wide<R> total[Taps * Taps];
        transpose_dots(dots, total);
        add_grid_gradient(group, total, sums + 2 * first);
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
void grid_gradient_across_channels(const image_planes<T>& image, const void* table, int64_t count,
                                   const R* upstream, R* sums, lookahead& next) {
  const auto* groups = static_cast<const tap_group<R, Taps>*>(table);
  if (image.channels <= granule_lanes<R>)
    return grid_gradient_few_channels(image, groups, count, upstream, sums, next);
  if constexpr (granules > 1) {
    if (image.channels < lanes<R>)
      return grid_gradient_many_channels<granule<R>, false>(image, groups, count, upstream, sums,
                                                            next);
    if (Taps == 2 && image.channels == lanes<R>)
      return grid_gradient_many_channels<wide<R>, Taps == 2>(image, groups, count, upstream, sums,
                                                             next);
  }
  grid_gradient_many_channels<wide<R>, false>(image, groups, count, upstream, sums, next);
}
