// From a grid coordinate g to the pixels that it reads along one axis.
//   u = (g + 1) (L - 1) / 2 with aligned corners, else ((g + 1) L - 1) / 2

/// An index outside [0, L) reads zero. Indices are whole and bounded, and weights finite, for any
/// g.
template <class R, int Taps>
struct axis_taps {
  R index[Taps];
  R weight[Taps];
  R derivative[Taps];  // of the weight, by g
};

/// Applies border or reflection padding to u, and the chain rule to `derivative`. NaN stays NaN,
/// and reflection turns infinity into NaN.
template <class R>
STRIDA_FORMULA R pad(const sample_axis<lane_t<R>>& axis, R u, R& derivative) {
  if (axis.padding == padding::reflection) {
    const R from_mirror = u - axis.mirror;
    const R phase = from_mirror - floor(from_mirror / axis.period) * axis.period;
    const R back = axis.period - phase;
    derivative = phase > back ? -derivative : derivative;
    u = lesser(back, phase) + axis.mirror;
  }
  const R last = splat<R>(axis.last);
  derivative = u > R{} ? (u < last ? derivative : R{}) : R{};
  return lesser(last, greater(R{}, u));
}

/// Brings far and NaN coordinates to a point whose neighbours are all outside the image.
template <class R>
STRIDA_FORMULA R bounded(const sample_axis<lane_t<R>>& axis, R u) {
  return lesser(greater(u, splat<R>(-2)), splat<R>(axis.beyond));
}

/// u, before padding.
template <class R>
STRIDA_FORMULA R unnormalized(const sample_axis<lane_t<R>>& axis, R g) {
  // Every g past 8 reads the same border pixel, and infinity must not meet a zero scale.
  if (axis.padding == padding::border) g = lesser(splat<R>(8), greater(splat<R>(-8), g));
  return (g + 1.0F) * axis.scale + axis.shift;
}

/// The u that linear and nearest sampling read at, and its derivative by g.
template <class R>
STRIDA_FORMULA R position_of(const sample_axis<lane_t<R>>& axis, R g, R& derivative) {
  const R u = unnormalized(axis, g);
  derivative = splat<R>(axis.scale);
  return bounded(axis, axis.padding != padding::zeros ? pad(axis, u, derivative) : u);
}

template <int Taps, class R>
STRIDA_FORMULA axis_taps<R, Taps> taps_of(const sample_axis<lane_t<R>>& axis, R g) {
  axis_taps<R, Taps> taps;
  if constexpr (Taps == 4) {
    const bool pads = axis.padding != padding::zeros;
    const R u = unnormalized(axis, g);
    const R whole = floor(u);
    const R t = greater(u - whole, R{});
    cubic_weights(t, taps.weight);
    cubic_derivatives(t, taps.derivative);
    STRIDA_UNROLL
    for (int k = 0; k < Taps; ++k) {
      R unused{};
      const R index = whole + splat<R>(k - 1);
      taps.index[k] = bounded(axis, pads ? floor(pad(axis, index, unused)) : index);
      taps.derivative[k] *= axis.scale;
    }
  } else {
    R derivative;
    const R u = position_of(axis, g, derivative);
    if constexpr (Taps == 2) {
      const R whole = floor(u);
      const R t = u - whole;
      taps = {{whole, whole + 1.0F}, {1.0F - t, t}, {-derivative, derivative}};
    } else {
      taps = {{rint(u)}, {splat<R>(1)}, {R{}}};
    }
  }
  return taps;
}

/// A nearest tap is the first of the two, and has all the weight.
template <class R>
STRIDA_FORMULA axis_taps<R, 2> linear_or_nearest(const sample_axis<lane_t<R>>& axis, R g,
                                                 bool nearest) {
  if (!nearest) return taps_of<2>(axis, g);
  const R index = taps_of<1>(axis, g).index[0];
  return {{index, index}, {splat<R>(1), R{}}, {R{}, R{}}};
}
