// Arithmetic that the vector extensions lack, or that compilers lower badly.

/// Shuffles are cheap only within 16 bytes, which this layer calls a granule.
inline constexpr int granule_bytes = 16;

template <class T>
inline constexpr int lanes = vector_bytes / sizeof(T);
template <class T>
inline constexpr int granule_lanes = granule_bytes / sizeof(T);

template <class T>
using wide = vec<T, lanes<T>>;
template <class T>
using granule = vec<T, granule_lanes<T>>;

/// Floats that fill as many bytes as V. The traits take these where only the bits matter.
template <class V>
using float_bits = vec<float, sizeof(V) / sizeof(float)>;

template <class To, class From>
STRIDA_INLINE To as(From bits) {
  static_assert(sizeof(To) == sizeof(From));
  return (To)bits;
}

template <class V, class Number>
STRIDA_INLINE V splat(Number value) {
  return static_cast<lane_t<V>>(value) - V{};  // Subtracting zero, unlike adding it, keeps -0.
}

template <class V, int... Lane>
STRIDA_INLINE V iota(std::integer_sequence<int, Lane...>) {
  return V{Lane...};
}
template <class V>
STRIDA_INLINE V iota() {
  return iota<V>(std::make_integer_sequence<int, lanes_of<V>>{});
}

/// Selects the lanes in [begin, end).
template <class V>
STRIDA_INLINE mask_t<V> lanes_between(int64_t begin, int64_t end) {
  using mask = mask_t<V>;
  return (iota<mask>() >= splat<mask>(begin)) & (iota<mask>() < splat<mask>(end));
}

/// Selects the first `count` lanes, or all if there are fewer.
template <class V>
STRIDA_INLINE mask_t<V> first_lanes(int64_t count) {
  using mask = mask_t<V>;
  return iota<mask>() < splat<mask>(count);
}

/// Zeroes the lanes that `mask` does not select, NaN included.
template <class V, class Mask>
STRIDA_INLINE V keep(Mask mask, V value) {
  return as<V>(mask & as<Mask>(value));
}

template <class V>
STRIDA_INLINE unsigned signs(V x) {
  unsigned bits = 0;
  for (int lane = 0; lane < lanes_of<V>; ++lane)
    bits |= (as<mask_t<V>>(x)[lane] < 0 ? 1U : 0U) << lane;
  return bits;
}

/// Bit i is the sign of lane i.
template <class Mask>
STRIDA_INLINE unsigned sign_bits(Mask mask) {
  static_assert(lanes_of<Mask> < 32 && sizeof(lane_t<Mask>) >= 4);
  return signs(
      as<rebind<std::conditional_t<sizeof(lane_t<Mask>) == 4, float, double>, Mask>>(mask));
}

/// Like x86's min and max, these return `b` if either argument is NaN.
template <class V>
STRIDA_INLINE V lesser(V a, V b) {
  return a < b ? a : b;
}

template <class V>
STRIDA_INLINE V greater(V a, V b) {
  return a > b ? a : b;
}

/// a * b + c. A set with a fused form always uses it, and so does not depend on the optimiser.
template <class V>
STRIDA_INLINE V multiply_add(V a, V b, V c) {
  return a * b + c;
}

template <class V>
STRIDA_INLINE mask_t<V> sign_of(V x) {
  using mask = mask_t<V>;
  return as<mask>(x) & lowest<lane_t<mask>>;
}

template <class V>
STRIDA_INLINE V flip_sign(V x, mask_t<V> sign) {
  return as<V>(as<mask_t<V>>(x) ^ sign);
}

template <class V>
STRIDA_INLINE mask_t<V> code_of(V x) {
  return as<mask_t<V>>(x);
}

template <class V>
STRIDA_INLINE V copysign(V size, V sign) {
  return flip_sign(size, sign_of(size) ^ sign_of(sign));
}

template <class V>
STRIDA_INLINE V abs(V x) {
  return as<V>(as<mask_t<V>>(x) & highest<lane_t<mask_t<V>>>);
}

/// Hides where a value came from, so that no compiler flag can merge the steps before and after.
template <class V>
STRIDA_INLINE V rounded(V value) {
#if STRIDA_CPU_X86
  if constexpr (sizeof(V) >= granule_bytes) {
    asm("" : "+v"(value));
    return value;
  }
#elif STRIDA_CPU_ARM
  if constexpr (sizeof(V) == granule_bytes) {
    asm("" : "+w"(value));
    return value;
  }
#endif
  asm("" : "+m"(value));
  return value;
}

/// A product that no compiler flag can fuse into a sum.
template <class V>
STRIDA_INLINE V exact_product(V a, V b) {
  return rounded(a * b);
}

/// A correctly rounded quotient. Under -ffast-math, compilers estimate a vector's reciprocal.
template <class V>
STRIDA_INLINE V exact_quotient(V a, V b) {
  if constexpr (assumes_no_nan) {
    STRIDA_UNROLL
    for (int i = 0; i < lanes_of<V>; ++i) a[i] = formula::exact_quotient(a[i], b[i]);
    return a;
  } else {
    return a / b;
  }
}

/// Keeps an offset scalar. GCC would load several as a vector, and then extract them one by one.
STRIDA_INLINE int64_t in_register(int64_t value) {
  asm("" : "+r"(value));
  return value;
}

template <class V>
STRIDA_INLINE V rint(V x) {
  // From this size on there are no fraction bits, so adding it rounds.
  const V whole = splat<V>(sizeof(lane_t<V>) == 4 ? 0x1p23 : 0x1p52);
  const V size = abs(x);
  return size < whole ? flip_sign(rounded(size + whole) - whole, sign_of(x)) : x;
}

template <class V>
STRIDA_INLINE V floor(V x) {
  const V nearest = rint(x);
  return nearest - keep(nearest > x, splat<V>(1));
}

template <class V>
STRIDA_INLINE V sqrt(V x) {
  for (int lane = 0; lane < lanes_of<V>; ++lane) x[lane] = std::sqrt(x[lane]);
  return x;
}

/// Truncates values that the caller has brought into range.
template <class V>
STRIDA_INLINE rebind<int32_t, V> to_int(V x) {
  return __builtin_convertvector(x, rebind<int32_t, V>);
}

/// Calls visit(std::integral_constant<int, i>) for each i below Count.
template <class Visit, int... Index>
STRIDA_INLINE void unrolled(const Visit& visit, std::integer_sequence<int, Index...>) {
  (visit(std::integral_constant<int, Index>{}), ...);
}
template <int Count, class Visit>
STRIDA_INLINE void unrolled(const Visit& visit) {
  unrolled(visit, std::make_integer_sequence<int, Count>{});
}
