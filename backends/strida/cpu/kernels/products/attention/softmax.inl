// Scores have a row for each key and a lane for each query, so a softmax crosses no lanes. They are
// in units of ln 2.

/// 2^x for x up to about 0. Below the normal floats it is 0, as subnormal weights would be slow.
template <class V>
STRIDA_INLINE V power_of_two(V x) {
  if constexpr (float_vector<V>) {
    using words = rebind<std::uint32_t, V>;
    constexpr float shift = rounding_shift + 127;
    x = greater(splat<V>(-127), x);
    const V shifted = rounded(x + shift);
    return polynomial(x - rounded(shifted - shift), 1.0F, 0.693147004F, 0.240222424F, 0.0555073284F,
                      0.00967152603F, 0.00132651709F) *
           as<V>(as<words>(shifted) << 23);
  } else {
    return each_lane(x, [](double lane) { return std::exp2(lane); });
  }
}

/// Turns a block of scores into weights under each query's greatest score so far, and brings its
/// `total` weight and its `depth` rows of `sums` under that too. Rows are `width` apart.
template <class R>
void weigh_scores(R* scores, int64_t keys, int64_t width, R* greatest, R* total, R* sums,
                  int64_t depth) {
  using V = wide<R>;
  constexpr int64_t step = 4;
  for (int64_t lane = 0; lane < width; lane += lanes<R>) {
    R* const column = scores + lane;
    const V before = load<V>(greatest + lane);
    V most[step] = {before, before, before, before};
    int64_t key = 0;
    for (; key + step <= keys; key += step) {
      STRIDA_UNROLL
      for (int64_t i = 0; i < step; ++i)
        most[i] = greater(load<V>(column + (key + i) * width), most[i]);
    }
    for (; key < keys; ++key) most[0] = greater(load<V>(column + key * width), most[0]);
    const V now = greater(greater(most[0], most[1]), greater(most[2], most[3]));
    V sum{};
    for (key = 0; key < keys; ++key) {
      const V weight = power_of_two(load<V>(column + key * width) - now);
      store(column + key * width, weight);
      sum += weight;
    }
    const V shrink = power_of_two(before - now);
    store(greatest + lane, now);
    store(total + lane, load<V>(total + lane) * shrink + sum);
    for (int64_t row = 0; row < depth; ++row)
      store(sums + row * width + lane, load<V>(sums + row * width + lane) * shrink);
  }
}

/// Turns scores into their shares, and the shares' gradients into `scale` times the scores'. `mean`
/// is each query's mean of those gradients, and `share` the reciprocal of its total weight.
template <class R>
void differentiate_scores(R* scores, R* gradients, int64_t pitch, int64_t keys, int64_t width,
                          const R* greatest, const R* share, const R* mean, R scale) {
  using V = wide<R>;
  for (int64_t lane = 0; lane < width; lane += lanes<R>) {
    const V most = load<V>(greatest + lane), factor = load<V>(share + lane),
            centre = load<V>(mean + lane);
    for (int64_t at = lane; at < keys * pitch; at += pitch) {
      const V weight = power_of_two(load<V>(scores + at) - most) * factor;
      store(scores + at, weight);
      store(gradients + at, weight * scale * (load<V>(gradients + at) - centre));
    }
  }
}
