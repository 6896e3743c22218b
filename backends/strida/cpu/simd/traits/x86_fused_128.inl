STRIDA_INLINE f32x4 multiply_add(f32x4 a, f32x4 b, f32x4 c) {
  return __builtin_ia32_vfmaddps(a, b, c);
}
STRIDA_INLINE f64x2 multiply_add(f64x2 a, f64x2 b, f64x2 c) {
  return __builtin_ia32_vfmaddpd(a, b, c);
}
