// Elementary functions. For float they are minimax polynomials after a range reduction; for double
// they call the C library lane by lane. docs/expressions.md states their errors.

template <class V, class Function>
STRIDA_INLINE V each_lane(V x, Function function) {
  for (int lane = 0; lane < lanes_of<V>; ++lane) x[lane] = function(x[lane]);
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
    return polynomial(x, rest...) * x + c0;
  }
}

// ln 2 in two parts. The first has 12 bits, so its product with an exponent is exact.
inline constexpr float ln2_high = 0x1.62ep-1F;
inline constexpr float ln2_low = 0x1.0bfbe8p-15F;

template <class V>
STRIDA_INLINE V exp(V x) {
  if constexpr (float_vector<V>) {
    using words = rebind<std::uint32_t, V>;
    x = lesser(splat<V>(89), greater(splat<V>(-104), x));
    // Adding 1.5 * 2^23 rounds to an integer and leaves it in the low bits.
    const V shifted = rounded(x * 1.44269504F + 0x1.8p23F);
    const V n = shifted - 0x1.8p23F;
    const V r = rounded(x - n * ln2_high) - n * ln2_low;
    const V tail =
        polynomial(r, 0.49999994F, 0.166665211F, 0.041668389F, 0.00836871564F, 0.00138146023F);
    // 2^n in two factors, since it need not be a normal float itself.
    const words first = as<words>(shifted) >> 1;
    const words second = as<words>(shifted) - first;
    return rounded((r * r * tail + r + 1.0F) * as<V>((first + 127) << 23)) *
           as<V>((second + 127) << 23);
  } else {
    return each_lane(x, [](double lane) { return std::exp(lane); });
  }
}

template <class V>
STRIDA_INLINE V log(V x) {
  if constexpr (float_vector<V>) {
    using ints = rebind<int32_t, V>;
    constexpr int32_t root_half = 0x3f3504f3;
    // x = 2^n (1 + f), with 1 + f between the roots of 1/2 and 2.
    const auto subnormal = x < 0x1p-126F;
    const ints bits = as<ints>(abs(subnormal ? x * 0x1p23F : x)) - root_half;
    const V n = __builtin_convertvector((bits >> 23) - (subnormal & 23), V);
    const V f = as<V>((bits & 0x7fffff) + root_half) - 1.0F;
    const V tail = polynomial(f, -0.5F, 0.333333313F, -0.250008225F, 0.200012356F, -0.166233003F,
                              0.14201504F, -0.131605014F, 0.127636597F, -0.0763632134F);
    const V result = rounded(f * f * tail + n * ln2_low + f) + n * ln2_high;
    const V special = x == V{} ? splat<V>(-infinity<float>) : as<V>(as<ints>(x) | (x < V{}));
    return ((x > V{}) & (x < infinity<float>)) ? result : special;
  } else {
    return each_lane(x, [](double lane) { return std::log(lane); });
  }
}

template <class V>
[[gnu::noinline]] V library_tan(V x) {
  return each_lane(x, [](lane_t<V> lane) { return std::tan(lane); });
}

template <class V>
STRIDA_INLINE V tan(V x) {
  if constexpr (float_vector<V>) {
    using words = rebind<std::uint32_t, V>;
    const V shifted = rounded(x * 0.636619772F + 0x1.8p23F);
    const V n = shifted - 0x1.8p23F;
    // pi/2 in four parts. The first three have 14 bits, so the products are exact below n = 1024.
    V r = rounded(x - n * 0x1.922p0F);
    r = rounded(r + n * 0x1.2afp-18F);
    r = rounded(r - n * 0x1.0b48p-34F) + n * 0x1.ee59dap-50F;
    const V square = r * r;
    const V t = r * square *
                    polynomial(square, 0.333331525F, 0.133389369F, 0.0533996373F, 0.0244724471F,
                               0.00305090635F, 0.00942689832F) +
                r;
    const V result = as<mask_t<V>>(as<words>(shifted) << 31) < 0 ? -1.0F / t : t;
    const auto far = abs(x) > 1600.0F;
    if (sign_bits(far) != 0) [[unlikely]] {
      return far ? library_tan(x) : result;
    }
    return result;
  } else {
    return library_tan(x);
  }
}

template <class V>
STRIDA_INLINE V atan(V x) {
  if constexpr (float_vector<V>) {
    const auto steep = abs(x) > 1.0F;
    const V r = steep ? 1.0F / abs(x) : abs(x);
    const V square = r * r;
    const V angle = r * square *
                        polynomial(square, -0.333331525F, 0.199937731F, -0.142110556F, 0.106660046F,
                                   -0.0755221471F, 0.0432118624F, -0.0163679291F, 0.00292069232F) +
                    r;
    return flip_sign(steep ? 1.57079633F - angle : angle, sign_of(x));
  } else {
    return each_lane(x, [](double lane) { return std::atan(lane); });
  }
}
