// Elementary functions. For float they are minimax polynomials after a range reduction; for double
// they call the C library lane by lane. docs/expressions.md states their errors.

template <class V, class Function>
STRIDA_INLINE V each_lane(V x, Function function) {
  for (int lane = 0; lane < lanes_of<V>; ++lane) x[lane] = function(x[lane]);
  return x;
}

template <class V, class Function>
STRIDA_INLINE V each_lane(V x, V y, Function function) {
  for (int lane = 0; lane < lanes_of<V>; ++lane) x[lane] = function(x[lane], y[lane]);
  return x;
}

template <class V>
concept float_vector = std::is_same_v<lane_t<V>, float>;

/// c0 + c1 x + c2 x^2 + ...
template <class V, class... Rest>
STRIDA_INLINE V polynomial(V x, float c0, Rest... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return splat<V>(c0);
  } else {
    return multiply_add(polynomial(x, rest...), x, splat<V>(c0));
  }
}

// ln 2 in two parts. The first has 12 bits, so its product with an exponent is exact.
inline constexpr float ln2_high = 0x1.62ep-1F;
inline constexpr float ln2_low = 0x1.0bfbe8p-15F;

/// Adding this rounds a float to an integer, and leaves that in the low bits.
inline constexpr float rounding_shift = 0x1.8p23F;

/// 2^n e^r, for |r| up to ln(2) / 2, where `shifted` is n + rounding_shift.
template <class V>
STRIDA_INLINE V scaled_exp(V shifted, V r) {
  using words = rebind<std::uint32_t, V>;
  const V tail =
      polynomial(r, 0.49999994F, 0.166665211F, 0.041668389F, 0.00836871564F, 0.00138146023F);
  // 2^n in two factors, since it need not be a normal float itself.
  const words first = as<words>(shifted) >> 1;
  const words second = as<words>(shifted) - first;
  return rounded((r * r * tail + r + 1.0F) * as<V>((first + 127) << 23)) *
         as<V>((second + 127) << 23);
}

template <class V>
STRIDA_INLINE V exp(V x) {
  if constexpr (float_vector<V>) {
    x = lesser(splat<V>(89), greater(splat<V>(-104), x));
    const V shifted = rounded(x * 1.44269504F + rounding_shift);
    const V n = shifted - rounding_shift;
    return scaled_exp(shifted, rounded(x - n * ln2_high) - n * ln2_low);
  } else {
    return each_lane(x, [](double lane) { return std::exp(lane); });
  }
}

/// Returns f and sets n, where |x| = 2^n (1 + f), with 1 + f between the roots of 1/2 and 2.
template <class V>
STRIDA_INLINE V split_exponent(V x, V& n) {
  using ints = rebind<int32_t, V>;
  constexpr int32_t root_half = 0x3f3504f3;
  const auto subnormal = x < 0x1p-126F;
  const ints bits = as<ints>(abs(subnormal ? x * 0x1p23F : x)) - root_half;
  n = __builtin_convertvector((bits >> 23) - (subnormal & 23), V);
  return as<V>((bits & 0x7fffff) + root_half) - 1.0F;
}

template <class V>
STRIDA_INLINE V log(V x) {
  if constexpr (float_vector<V>) {
    using ints = rebind<int32_t, V>;
    V n;
    const V f = split_exponent(x, n);
    const V tail = polynomial(f, -0.5F, 0.333333313F, -0.250008225F, 0.200012356F, -0.166233003F,
                              0.14201504F, -0.131605014F, 0.127636597F, -0.0763632134F);
    const V result = rounded(f * f * tail + n * ln2_low + f) + n * ln2_high;
    const V special = x == V{} ? splat<V>(-infinity<float>) : as<V>(as<ints>(x) | (x < V{}));
    return ((x > V{}) & (x < infinity<float>)) ? result : special;
  } else {
    return each_lane(x, [](double lane) { return std::log(lane); });
  }
}

/// log2 of a finite, positive float, in double. It is an argument, since a vector that is wider
/// than the registers cannot be returned.
template <class V>
STRIDA_INLINE void precise_log2(V size, rebind<double, V>& result) {
  using doubles = rebind<double, V>;
  V n;
  const auto f = __builtin_convertvector(split_exponent(size, n), doubles);
  // ln(1 + f) = 2 atanh(s)
  const doubles s = f / (f + 2);
  const doubles z = s * s;
  const doubles series =
      1 + z * (1 / 3.0 + z * (1 / 5.0 + z * (1 / 7.0 + z * (1 / 9.0 + z * (1 / 11.0)))));
  result = __builtin_convertvector(n, doubles) + s * series * 2.8853900817779268;
}

/// |x|^y for a finite x other than 0. The exponent of the result is found in double, since its
/// rounding error would grow with y.
template <class V>
STRIDA_INLINE V positive_power(V size, V y) {
  using doubles = rebind<double, V>;
  doubles exponent;
  precise_log2(size, exponent);
  exponent *= __builtin_convertvector(y, doubles);
  const V shifted =
      rounded(lesser(splat<V>(130), greater(splat<V>(-153), __builtin_convertvector(exponent, V))) +
              rounding_shift);
  const doubles rest = exponent - __builtin_convertvector(shifted - rounding_shift, doubles);
  const V r = __builtin_convertvector(rest * 0.6931471805599453, V);
  return scaled_exp(shifted, lesser(splat<V>(0.5), greater(splat<V>(-0.5), r)));
}

template <class V>
[[gnu::noinline]] V pow(V x, V y) {
  if constexpr (float_vector<V>) {
    const V size = abs(x);
    const V one = splat<V>(1);
    const V huge = splat<V>(infinity<float>);
    V result = positive_power(size, y);
    result =
        ((size == V{}) | (size == huge)) ? (((size == huge) ^ (y < V{})) ? huge : V{}) : result;
    result = size == one ? one : result;
    const auto whole = rint(y) == y;
    result = flip_sign(result, sign_of(x) & whole & (rint(y * 0.5F) != y * 0.5F));
    const auto invalid = (x != x) | (y != y) | ((x < V{}) & (size < huge) & ~whole);
    return ((y == V{}) | (x == one)) ? one : as<V>(as<mask_t<V>>(result) | invalid);
  } else {
    return each_lane(x, y, [](double a, double b) { return std::pow(a, b); });
  }
}

template <class V>
STRIDA_INLINE V tanh(V x) {
  if constexpr (float_vector<V>) {
    const V size = abs(x);
    const V square = x * x;
    const V series = size * square *
                         polynomial(square, -0.333332807F, 0.133314416F, -0.0537397154F,
                                    0.020639088F, -0.00570498733F) +
                     size;
    return flip_sign(size < 0.625F ? series : 1.0F - 2.0F / (exp(size + size) + 1.0F), sign_of(x));
  } else {
    return each_lane(x, [](double lane) { return std::tanh(lane); });
  }
}
