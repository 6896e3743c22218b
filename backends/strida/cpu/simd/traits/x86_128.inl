// What every x86 set does with 16 bytes. These files name the builtins behind the intrinsics, as
// <immintrin.h> takes most of a second to parse.

STRIDA_INLINE unsigned signs(f32x4 x) { return to_unsigned(__builtin_ia32_movmskps(x)); }
STRIDA_INLINE unsigned signs(f64x2 x) { return to_unsigned(__builtin_ia32_movmskpd(x)); }
STRIDA_INLINE unsigned low_bits(u8x16 x) {
  return to_unsigned(__builtin_ia32_pmovmskb128((vec<char, 16>)-x));
}
STRIDA_INLINE f32x4 lesser(f32x4 a, f32x4 b) { return __builtin_ia32_minps(a, b); }
STRIDA_INLINE f32x4 greater(f32x4 a, f32x4 b) { return __builtin_ia32_maxps(a, b); }
STRIDA_INLINE f32x4 sqrt(f32x4 x) { return __builtin_ia32_sqrtps(x); }
STRIDA_INLINE f64x2 sqrt(f64x2 x) { return __builtin_ia32_sqrtpd(x); }
STRIDA_INLINE i32x4 dot_pairs(i16x8 a, i16x8 b) { return __builtin_ia32_pmaddwd128(a, b); }
STRIDA_INLINE i16x8 pack(i32x4 a, i32x4 b) { return __builtin_ia32_packssdw128(a, b); }
STRIDA_INLINE u8x16 pack(i16x8 a, i16x8 b) { return (u8x16)__builtin_ia32_packuswb128(a, b); }

// Clang needs no help with these.
#if !defined(__clang__)
STRIDA_INLINE i32x4 widen(u16x4 x) {
  return (i32x4)__builtin_ia32_punpcklwd128((i16x8)i64x2{(long long)x, 0}, i16x8{});
}
STRIDA_INLINE void store_past_cache(void* to, f32x4 x) {
  __builtin_ia32_movntps(static_cast<float*>(to), x);
}
#endif
