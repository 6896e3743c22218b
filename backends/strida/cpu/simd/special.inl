// The other logarithms, the hyperbolic functions and the error function, in the manner of math.inl.

template <class V>
STRIDA_INLINE V expm1(V x) {
  if constexpr (float_vector<V>) {
    const V tail = polynomial(x, 0.5F, 0.166666672F, 0.0416667834F, 0.00833328255F, 0.00138844689F,
                              0.000198476744F, 2.54122588e-05F, 2.7571748e-06F);
    return abs(x) < 1.0F ? copysign(x * x * tail + x, x) : exp(x) - 1.0F;
  } else {
    return each_lane(x, [](double lane) { return std::expm1(lane); });
  }
}

template <class V>
STRIDA_INLINE V log1p(V x) {
  if constexpr (float_vector<V>) {
    // The quotient undoes the rounding of the sum.
    const V sum = rounded(1.0F + x);
    return ((sum == 1.0F) | (sum == infinity<float>)) ? x : log(sum) * (x / rounded(sum - 1.0F));
  } else {
    return each_lane(x, [](double lane) { return std::log1p(lane); });
  }
}

/// `factor` times log2(x). It is found in double, so that powers of the base give whole numbers.
template <class V>
STRIDA_INLINE V scaled_log2(V x, double factor) {
  rebind<double, V> exponent;
  precise_log2(x, exponent);
  const V special = x == V{} ? splat<V>(-infinity<float>) : as<V>(code_of(x) | (x < V{}));
  return ((x > V{}) & (x < infinity<float>)) ? __builtin_convertvector(exponent * factor, V)
                                             : special;
}

template <class V>
STRIDA_INLINE V log2(V x) {
  if constexpr (float_vector<V>) {
    return scaled_log2(x, 1);
  } else {
    return each_lane(x, [](double lane) { return std::log2(lane); });
  }
}

template <class V>
STRIDA_INLINE V log10(V x) {
  if constexpr (float_vector<V>) {
    return scaled_log2(x, 0.3010299956639812);
  } else {
    return each_lane(x, [](double lane) { return std::log10(lane); });
  }
}

// Beyond this, e^-x no longer counts, and e^x is taken as a square, as it overflows before its
// half.
inline constexpr float one_sided = 88;

template <class V>
STRIDA_INLINE V sinh(V x) {
  if constexpr (float_vector<V>) {
    const auto is_large = abs(x) > one_sided;
    const V t = expm1(is_large ? 0.5F * abs(x) : abs(x));
    return copysign(is_large ? rounded(0.5F * t) * t : 0.5F * (t + t / (t + 1.0F)), x);
  } else {
    return each_lane(x, [](double lane) { return std::sinh(lane); });
  }
}

template <class V>
STRIDA_INLINE V cosh(V x) {
  if constexpr (float_vector<V>) {
    const auto is_large = abs(x) > one_sided;
    const V e = exp(is_large ? 0.5F * abs(x) : abs(x));
    return is_large ? rounded(0.5F * e) * e : 0.5F * e + 0.5F / e;
  } else {
    return each_lane(x, [](double lane) { return std::cosh(lane); });
  }
}

/// log1p(near), or where the size is so large that `near` may have overflowed, log(2 size).
template <class V>
STRIDA_INLINE V area_function(V size, V ordinary) {
  const auto is_large = size > 1e9F;
  return log1p(is_large ? size : ordinary) + keep(is_large, splat<V>(0.693147181F));
}

template <class V>
STRIDA_INLINE V asinh(V x) {
  if constexpr (float_vector<V>) {
    const V size = abs(x);
    return copysign(area_function(size, size + x * x / (1.0F + sqrt(1.0F + x * x))), x);
  } else {
    return each_lane(x, [](double lane) { return std::asinh(lane); });
  }
}

template <class V>
STRIDA_INLINE V acosh(V x) {
  if constexpr (float_vector<V>) {
    const V t = x - 1.0F;
    return area_function(x, t + sqrt(t < V{} ? t : t * (x + 1.0F)));
  } else {
    return each_lane(x, [](double lane) { return std::acosh(lane); });
  }
}

template <class V>
STRIDA_INLINE V atanh(V x) {
  if constexpr (float_vector<V>) {
    const V size = abs(x);
    return copysign(0.5F * log1p((size + size) / (1.0F - size)), x);
  } else {
    return each_lane(x, [](double lane) { return std::atanh(lane); });
  }
}

template <class V>
STRIDA_INLINE V erf(V x) {
  if constexpr (float_vector<V>) {
    const V size = lesser(splat<V>(4), abs(x));
    const V series =
        size * polynomial(x * x, 0.128379166F, -0.37612626F, 0.112836003F, -0.0268544443F,
                          0.00518953567F, -0.000802084222F, 7.88912294e-05F) +
        size;
    const V log_of_rest =
        polynomial(size - 1.0F, -1.84960556F, -2.6389668F, -0.84311831F, -0.0415006876F,
                   0.00989089254F, -0.0018261635F, 0.00018557407F);
    return copysign(size < 1.0F ? series : 1.0F - exp(log_of_rest), x);
  } else {
    return each_lane(x, [](double lane) { return std::erf(lane); });
  }
}

template <class V>
STRIDA_INLINE V hypot(V x, V y) {
  if constexpr (float_vector<V>) {
    // A power of two keeps the squares in range.
    const V larger = greater(abs(x), abs(y));
    const V scale = larger > 0x1p60F ? splat<V>(0x1p-70F)
                                     : (larger < 0x1p-60F ? splat<V>(0x1p90F) : splat<V>(1));
    const V a = rounded(x * scale), b = rounded(y * scale);
    const V huge = splat<V>(infinity<float>);
    return ((abs(x) == huge) | (abs(y) == huge)) ? huge : sqrt(a * a + b * b) / scale;
  } else {
    return each_lane(x, y, [](double a, double b) { return std::hypot(a, b); });
  }
}

template <class V>
STRIDA_INLINE V fmod(V x, V y) {
  return each_lane(x, y, [](lane_t<V> a, lane_t<V> b) { return std::fmod(a, b); });
}
