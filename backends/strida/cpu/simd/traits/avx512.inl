#include <strida/cpu/simd/traits/x86_256.inl>

inline constexpr int vector_bytes = 64;
inline constexpr int vector_registers = 32;
inline constexpr bool has_gathers = true;

// The builtins take a mask, and most a rounding mode. GCC declares some of the masks as signed.
#if defined(__NVCC__)
#pragma nv_diagnostic push
#pragma nv_diag_suppress 68
#endif
inline constexpr unsigned short all_16 = 0xffff;
inline constexpr unsigned char all_8 = 0xff;
inline constexpr int as_set = 4;

STRIDA_INLINE f32x8 low_half(f32x16 x) {
  return __builtin_ia32_extractf32x8_mask(x, 0, f32x8{}, all_8);
}
STRIDA_INLINE f32x8 high_half(f32x16 x) {
  return __builtin_ia32_extractf32x8_mask(x, 1, f32x8{}, all_8);
}
STRIDA_INLINE unsigned signs(f32x16 x) { return __builtin_ia32_cvtd2mask512((i32x16)x); }
STRIDA_INLINE unsigned signs(f64x8 x) { return __builtin_ia32_cvtq2mask512((vec<long long, 8>)x); }
STRIDA_INLINE f32x16 rint(f32x16 x) {
  return __builtin_ia32_rndscaleps_mask(x, round_to_even, x, all_16, as_set);
}
STRIDA_INLINE f64x8 rint(f64x8 x) {
  return __builtin_ia32_rndscalepd_mask(x, round_to_even, x, all_8, as_set);
}
STRIDA_INLINE f32x16 floor(f32x16 x) {
  return __builtin_ia32_rndscaleps_mask(x, round_down, x, all_16, as_set);
}
STRIDA_INLINE f64x8 floor(f64x8 x) {
  return __builtin_ia32_rndscalepd_mask(x, round_down, x, all_8, as_set);
}
STRIDA_INLINE f32x16 multiply_add(f32x16 a, f32x16 b, f32x16 c) {
  return __builtin_ia32_vfmaddps512_mask(a, b, c, all_16, as_set);
}
STRIDA_INLINE f64x8 multiply_add(f64x8 a, f64x8 b, f64x8 c) {
  return __builtin_ia32_vfmaddpd512_mask(a, b, c, all_8, as_set);
}
STRIDA_INLINE f32x16 decode(half, u16x16 codes) {
  return __builtin_ia32_vcvtph2ps512_mask((i16x16)codes, f32x16{}, all_16, as_set);
}
STRIDA_INLINE u16x16 encode(half, f32x16 x) {
  return (u16x16)__builtin_ia32_vcvtps2ph512_mask(x, round_to_even, i16x16{}, all_16);
}
STRIDA_INLINE f32x16 load_bytes(f32x16, const void* from, int64_t bytes) {
  return __builtin_ia32_loadups512_mask(static_cast<const float*>(from), f32x16{},
                                        static_cast<std::uint16_t>((1U << (bytes / 4)) - 1));
}

/// Four bytes, or eight, from each of `offsets` elements past `data`.
template <class T>
STRIDA_INLINE f32x16 gather_words(const T* data, i32x16 offsets) {
  return __builtin_ia32_gathersiv16sf(f32x16{}, data, offsets, all_16, sizeof(T));
}
template <class T>
STRIDA_INLINE f64x8 gather_double_words(const T* data, i32x8 offsets) {
  return __builtin_ia32_gathersiv8df(f64x8{}, data, offsets, all_8, sizeof(T));
}

#if defined(__clang__)
STRIDA_INLINE f32x16 join_halves(f32x8 low, f32x8 high) {
  return __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
}
STRIDA_INLINE f32x16 permute(f32x16 x, i32x16 order) {
  return __builtin_ia32_permvarsf512(x, order);
}
STRIDA_INLINE f32x16 lesser(f32x16 a, f32x16 b) { return __builtin_ia32_minps512(a, b, as_set); }
STRIDA_INLINE f32x16 greater(f32x16 a, f32x16 b) { return __builtin_ia32_maxps512(a, b, as_set); }
STRIDA_INLINE f32x16 sqrt(f32x16 x) { return __builtin_ia32_sqrtps512(x, as_set); }
#else
STRIDA_INLINE f32x16 join_halves(f32x8 low, f32x8 high) {
  return __builtin_ia32_insertf32x8_mask(__builtin_ia32_ps512_256ps(low), high, 1, f32x16{},
                                         all_16);
}
STRIDA_INLINE f32x16 permute(f32x16 x, i32x16 order) { return __builtin_shuffle(x, order); }
STRIDA_INLINE f32x16 lesser(f32x16 a, f32x16 b) {
  return __builtin_ia32_minps512_mask(a, b, a, all_16, as_set);
}
STRIDA_INLINE f32x16 greater(f32x16 a, f32x16 b) {
  return __builtin_ia32_maxps512_mask(a, b, a, all_16, as_set);
}
STRIDA_INLINE f32x16 sqrt(f32x16 x) { return __builtin_ia32_sqrtps512_mask(x, x, all_16, as_set); }
STRIDA_INLINE i32x16 widen(u16x16 x) {
  return __builtin_ia32_pmovzxwd512_mask((i16x16)x, i32x16{}, all_16);
}
STRIDA_INLINE i32x16 widen(u8x16 x) {
  return __builtin_ia32_pmovzxbd512_mask((vec<char, 16>)x, i32x16{}, all_16);
}
STRIDA_INLINE u16x16 narrow(std::uint16_t, i32x16 x) {
  return (u16x16)__builtin_ia32_pmovdw512_mask(x, i16x16{}, all_16);
}
STRIDA_INLINE u8x16 narrow(std::uint8_t, i32x16 x) {
  return (u8x16)__builtin_ia32_pmovdb512_mask(x, vec<char, 16>{}, all_16);
}
STRIDA_INLINE void store_past_cache(void* to, f32x16 x) {
  __builtin_ia32_movntps512(static_cast<float*>(to), x);
}
#endif

#if defined(__NVCC__)
#pragma nv_diagnostic pop
#endif
