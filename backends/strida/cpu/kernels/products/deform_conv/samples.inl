// Each takes `channels` of a tile's samples. `columns` has a row for each sample.

template <class R>
struct corner_weights {
  wide<R> of[4];

  STRIDA_INLINE explicit corner_weights(const deformed_sample<R>& sample) {
    STRIDA_UNROLL
    for (int corner = 0; corner < 4; ++corner)
      of[corner] = splat<wide<R>>(sample.mask * sample.point.weight(corner));
  }
};

/// A row's last vector may spill into the channels after it.
template <class R>
void blend_samples(const deformed_sample<R>* samples, int64_t count, pixel_cells<const R> cells,
                   int64_t channels, pitched<R> columns) {
  using V = wide<R>;
  for (int64_t i = 0; i < count; ++i, columns.data += columns.pitch) {
    const corner_weights<R> weights(samples[i]);
    const R* corners[4];
    STRIDA_UNROLL
    for (int corner = 0; corner < 4; ++corner) corners[corner] = cells[samples[i].pixels[corner]];
    for (int64_t c = 0; c < channels; c += lanes<R>) {
      V sum = weights.of[0] * load<V>(corners[0] + c);
      STRIDA_UNROLL
      for (int corner = 1; corner < 4; ++corner)
        sum = multiply_add(weights.of[corner], load<V>(corners[corner] + c), sum);
      store(columns.data + c, sum);
    }
  }
}

/// Adds the columns' gradient to the pixels, in the order of the samples.
template <class R>
void spread_samples(const deformed_sample<R>* samples, int64_t count, pixel_cells<R> sums,
                    int64_t channels, pitched<const R> columns) {
  using V = wide<R>;
  for (int64_t i = 0; i < count; ++i, columns.data += columns.pitch) {
    const corner_weights<R> weights(samples[i]);
    R* corners[4];
    STRIDA_UNROLL
    for (int corner = 0; corner < 4; ++corner) corners[corner] = sums[samples[i].pixels[corner]];
    for (int64_t c = 0; c < channels; c += lanes<R>) {
      const V g = load<V>(columns.data + c);
      const auto used = first_lanes<V>(std::min<int64_t>(channels - c, lanes<R>));
      STRIDA_UNROLL
      for (int corner = 0; corner < 4; ++corner)
        store(corners[corner] + c,
              load<V>(corners[corner] + c) + keep(used, weights.of[corner] * g));
    }
  }
}

/// Writes the gradients by y, x and the mask to the three rows of `slopes`.
template <class R>
void slopes_of_samples(const deformed_sample<R>* samples, int64_t count, pixel_cells<const R> cells,
                       int64_t channels, pitched<const R> columns, pitched<R> slopes) {
  using V = wide<R>;
  for (int64_t i = 0; i < count; ++i, columns.data += columns.pitch) {
    const deformed_sample<R>& sample = samples[i];
    const R* corners[4];
    STRIDA_UNROLL
    for (int corner = 0; corner < 4; ++corner) corners[corner] = cells[sample.pixels[corner]];
    V sums[4] = {};
    for (int64_t c = 0; c < channels; c += lanes<R>) {
      const V g = load<V>(columns.data + c);
      const auto used = first_lanes<V>(std::min<int64_t>(channels - c, lanes<R>));
      STRIDA_UNROLL
      for (int corner = 0; corner < 4; ++corner)
        sums[corner] += keep(used, g * load<V>(corners[corner] + c));
    }
    const R dots[4] = {sum_lanes(sums[0]), sum_lanes(sums[1]), sum_lanes(sums[2]),
                       sum_lanes(sums[3])};
    slopes.data[i] = sample.mask * sample.point.by_y(dots);
    slopes.data[slopes.pitch + i] = sample.mask * sample.point.by_x(dots);
    slopes.data[2 * slopes.pitch + i] = sample.point.blend(dots);
  }
}
