// What AVX2 and AVX-512 do with up to 32 bytes.

#include <strida/cpu/simd/traits/x86_128.inl>
#include <strida/cpu/simd/traits/x86_fused_128.inl>

inline constexpr bool has_table_look_ups = true;

// Rounding modes, with exceptions suppressed.
inline constexpr int round_to_even = 8;
inline constexpr int round_down = 9;

STRIDA_INLINE f32x4 low_half(f32x8 x) { return __builtin_ia32_vextractf128_ps256(x, 0); }
STRIDA_INLINE f32x4 high_half(f32x8 x) { return __builtin_ia32_vextractf128_ps256(x, 1); }
STRIDA_INLINE f32x8 join_halves(f32x4 low, f32x4 high) {
#if defined(__clang__)
  return __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7);
#else
  return __builtin_ia32_vinsertf128_ps256(__builtin_ia32_ps256_ps(low), high, 1);
#endif
}
STRIDA_INLINE f32x8 permute(f32x8 x, i32x8 order) { return __builtin_ia32_permvarsf256(x, order); }

STRIDA_INLINE u8x16 look_up(u8x16 table, u8x16 order) {
  return (u8x16)__builtin_ia32_pshufb128((vec<char, 16>)table, (vec<char, 16>)order);
}
STRIDA_INLINE u8x32 look_up(u8x32 table, u8x32 order) {
  return (u8x32)__builtin_ia32_pshufb256((vec<char, 32>)table, (vec<char, 32>)order);
}

STRIDA_INLINE i32x8 dot_pairs(i16x16 a, i16x16 b) { return __builtin_ia32_pmaddwd256(a, b); }
STRIDA_INLINE i16x16 dot_byte_pairs(u8x32 bytes, u8x32 weights) {
  return __builtin_ia32_pmaddubsw256((vec<char, 32>)bytes, (vec<char, 32>)weights);
}
STRIDA_INLINE i16x16 times_fraction(i16x16 a, i16x16 fraction) {
  return __builtin_ia32_pmulhrsw256(a, fraction);
}
STRIDA_INLINE i16x16 pack(i32x8 a, i32x8 b) { return __builtin_ia32_packssdw256(a, b); }
STRIDA_INLINE u8x32 pack(i16x16 a, i16x16 b) { return (u8x32)__builtin_ia32_packuswb256(a, b); }

STRIDA_INLINE unsigned signs(f32x8 x) { return to_unsigned(__builtin_ia32_movmskps256(x)); }
STRIDA_INLINE unsigned signs(f64x4 x) { return to_unsigned(__builtin_ia32_movmskpd256(x)); }
STRIDA_INLINE unsigned low_bits(u8x32 x) {
  return to_unsigned(__builtin_ia32_pmovmskb256((vec<char, 32>)-x));
}
STRIDA_INLINE f32x8 lesser(f32x8 a, f32x8 b) { return __builtin_ia32_minps256(a, b); }
STRIDA_INLINE f32x8 greater(f32x8 a, f32x8 b) { return __builtin_ia32_maxps256(a, b); }
STRIDA_INLINE f32x8 sqrt(f32x8 x) { return __builtin_ia32_sqrtps256(x); }
STRIDA_INLINE f64x4 sqrt(f64x4 x) { return __builtin_ia32_sqrtpd256(x); }
STRIDA_INLINE f32x8 rint(f32x8 x) { return __builtin_ia32_roundps256(x, round_to_even); }
STRIDA_INLINE f64x4 rint(f64x4 x) { return __builtin_ia32_roundpd256(x, round_to_even); }
STRIDA_INLINE f32x8 floor(f32x8 x) { return __builtin_ia32_roundps256(x, round_down); }
STRIDA_INLINE f64x4 floor(f64x4 x) { return __builtin_ia32_roundpd256(x, round_down); }
STRIDA_INLINE f32x8 multiply_add(f32x8 a, f32x8 b, f32x8 c) {
  return __builtin_ia32_vfmaddps256(a, b, c);
}
STRIDA_INLINE f64x4 multiply_add(f64x4 a, f64x4 b, f64x4 c) {
  return __builtin_ia32_vfmaddpd256(a, b, c);
}

STRIDA_INLINE f32x4 decode(half, u16x4 codes) {
  return __builtin_ia32_vcvtph2ps((i16x8)i64x2{(long long)codes, 0});
}
STRIDA_INLINE f32x8 decode(half, u16x8 codes) { return __builtin_ia32_vcvtph2ps256((i16x8)codes); }
STRIDA_INLINE u16x8 encode(half, f32x8 x) {
  return (u16x8)__builtin_ia32_vcvtps2ph256(x, round_to_even);
}
STRIDA_INLINE u16x8 narrow(std::uint16_t, i32x8 x) {
  return (u16x8)__builtin_ia32_packusdw128((i32x4)low_half((f32x8)x), (i32x4)high_half((f32x8)x));
}
STRIDA_INLINE u8x8 narrow(std::uint8_t, i32x8 x) {
  const auto words = (i16x8)narrow(std::uint16_t{}, x);
  return (u8x8)((i64x2)__builtin_ia32_packuswb128(words, words))[0];
}

STRIDA_INLINE f32x8 load_bytes(f32x8, const void* from, int64_t bytes) {
  return __builtin_ia32_maskloadps256(static_cast<const f32x8*>(from),
                                      i32x8{0, 4, 8, 12, 16, 20, 24, 28} < static_cast<int>(bytes));
}

#if !defined(__clang__)
STRIDA_INLINE f64x4 to_doubles(f32x4 x) { return __builtin_ia32_cvtps2pd256(x); }
STRIDA_INLINE i32x8 widen(u16x8 x) { return __builtin_ia32_pmovzxwd256((i16x8)x); }
STRIDA_INLINE i32x4 widen(u8x4 x) {
  return __builtin_ia32_pmovzxbd128((vec<char, 16>)i32x4{(int32_t)x, 0, 0, 0});
}
STRIDA_INLINE i32x8 widen(u8x8 x) {
  return __builtin_ia32_pmovzxbd256((vec<char, 16>)i64x2{(long long)x, 0});
}
STRIDA_INLINE void store_past_cache(void* to, f32x8 x) {
  __builtin_ia32_movntps256(static_cast<float*>(to), x);
}
#endif
