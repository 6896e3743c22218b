// Trigonometry, in the manner of math.inl.

enum class circular { sine, cosine, tangent };

template <circular Function, class V>
[[gnu::noinline]] V from_library(V x) {
  return each_lane(x, [](lane_t<V> lane) {
    return Function == circular::sine     ? std::sin(lane)
           : Function == circular::cosine ? std::cos(lane)
                                          : std::tan(lane);
  });
}

template <circular Function, class V>
STRIDA_INLINE V circular_function(V x) {
  if constexpr (float_vector<V>) {
    using words = rebind<std::uint32_t, V>;
    using mask = mask_t<V>;
    const V size = abs(x);
    const V shifted = rounded(size * 0.636619772F + rounding_shift);
    const V n = shifted - rounding_shift;
    // pi/2 in four parts. The first three have 14 bits, so the products are exact below n = 1024.
    V r = rounded(size - n * 0x1.922p0F);
    r = rounded(r + n * 0x1.2afp-18F);
    r = rounded(r - n * 0x1.0b48p-34F) + n * 0x1.ee59dap-50F;
    const V square = r * r;
    const words quarter = as<words>(shifted) + (Function == circular::cosine ? 1U : 0U);
    const auto odd = as<mask>(quarter << 31) < 0;
    V result;
    if constexpr (Function == circular::tangent) {
      const V t = r * square *
                      polynomial(square, 0.333331525F, 0.133389369F, 0.0533996373F, 0.0244724471F,
                                 0.00305090635F, 0.00942689832F) +
                  r;
      result = odd ? -1.0F / t : t;
    } else {
      const V sine =
          r * square * polynomial(square, -0.166666538F, 0.00833215099F, -0.000195139539F) + r;
      const V cosine =
          polynomial(square, 1.0F, -0.5F, 0.0416666195F, -0.00138866634F, 2.43818413e-05F);
      result = flip_sign(odd ? cosine : sine, as<mask>(quarter >> 1 << 31));
    }
    if constexpr (Function != circular::cosine) result = flip_sign(result, sign_of(x));
    const auto is_large = size > 1600.0F;
    if (sign_bits(is_large) != 0) [[unlikely]] {
      return is_large ? from_library<Function>(x) : result;
    }
    return result;
  } else {
    return from_library<Function>(x);
  }
}

template <class V>
STRIDA_INLINE V sin(V x) {
  return circular_function<circular::sine>(x);
}

template <class V>
STRIDA_INLINE V cos(V x) {
  return circular_function<circular::cosine>(x);
}

template <class V>
STRIDA_INLINE V tan(V x) {
  return circular_function<circular::tangent>(x);
}

/// The arctangent of r in [0, 1], or if `steep`, of 1 / r.
template <class V>
STRIDA_INLINE V first_quadrant_angle(V r, mask_t<V> steep) {
  const V square = r * r;
  const V angle = r * square *
                      polynomial(square, -0.333331525F, 0.199937731F, -0.142110556F, 0.106660046F,
                                 -0.0755221471F, 0.0432118624F, -0.0163679291F, 0.00292069232F) +
                  r;
  return steep ? 1.57079633F - angle : angle;
}

template <class V>
STRIDA_INLINE V atan(V x) {
  if constexpr (float_vector<V>) {
    const auto steep = abs(x) > 1.0F;
    return flip_sign(first_quadrant_angle(steep ? 1.0F / abs(x) : abs(x), steep), sign_of(x));
  } else {
    return each_lane(x, [](double lane) { return std::atan(lane); });
  }
}

template <class V>
STRIDA_INLINE V atan2(V y, V x) {
  if constexpr (float_vector<V>) {
    const auto steep = abs(y) > abs(x);
    const V ratio = (steep ? abs(x) : abs(y)) / (steep ? abs(y) : abs(x));
    // Two zeros, or two infinities, have no ratio.
    const V r = abs(y) == abs(x) ? keep(x != V{}, splat<V>(1)) : ratio;
    const V angle = first_quadrant_angle(r, steep);
    return flip_sign(sign_of(x) < 0 ? 3.14159265F - angle : angle, sign_of(y));
  } else {
    for (int lane = 0; lane < lanes_of<V>; ++lane) y[lane] = std::atan2(y[lane], x[lane]);
    return y;
  }
}

template <class V>
STRIDA_INLINE V asin(V x) {
  return atan2(x, sqrt((1.0F - x) * (1.0F + x)));
}

template <class V>
STRIDA_INLINE V acos(V x) {
  return atan2(sqrt((1.0F - x) * (1.0F + x)), x);
}
