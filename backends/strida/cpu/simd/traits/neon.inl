// Written as assembly, since GCC and Clang have different builtins behind <arm_neon.h>, which is
// slow to parse.

inline constexpr int vector_bytes = 16;
inline constexpr int vector_registers = 32;
inline constexpr bool has_gathers = false;
inline constexpr bool has_table_look_ups = true;

STRIDA_INLINE f32x4 rint(f32x4 x) {
  asm("frintn %0.4s, %1.4s" : "=w"(x) : "w"(x));
  return x;
}
STRIDA_INLINE f64x2 rint(f64x2 x) {
  asm("frintn %0.2d, %1.2d" : "=w"(x) : "w"(x));
  return x;
}
STRIDA_INLINE f32x4 floor(f32x4 x) {
  asm("frintm %0.4s, %1.4s" : "=w"(x) : "w"(x));
  return x;
}
STRIDA_INLINE f64x2 floor(f64x2 x) {
  asm("frintm %0.2d, %1.2d" : "=w"(x) : "w"(x));
  return x;
}
STRIDA_INLINE f32x4 sqrt(f32x4 x) {
  asm("fsqrt %0.4s, %1.4s" : "=w"(x) : "w"(x));
  return x;
}
STRIDA_INLINE f64x2 sqrt(f64x2 x) {
  asm("fsqrt %0.2d, %1.2d" : "=w"(x) : "w"(x));
  return x;
}
STRIDA_INLINE f32x4 multiply_add(f32x4 a, f32x4 b, f32x4 c) {
  asm("fmla %0.4s, %1.4s, %2.4s" : "+w"(c) : "w"(a), "w"(b));
  return c;
}
STRIDA_INLINE f64x2 multiply_add(f64x2 a, f64x2 b, f64x2 c) {
  asm("fmla %0.2d, %1.2d, %2.2d" : "+w"(c) : "w"(a), "w"(b));
  return c;
}

STRIDA_INLINE unsigned signs(f32x4 x) {
  i32x4 bits = ((i32x4)x >> 31) & i32x4{1, 2, 4, 8};
  asm("addv %s0, %1.4s" : "=w"(bits) : "w"(bits));
  return to_unsigned(bits[0]);
}

STRIDA_INLINE u8x16 look_up(u8x16 table, u8x16 order) {
  asm("tbl %0.16b, {%1.16b}, %2.16b" : "=w"(table) : "w"(table), "w"(order));
  return table;
}
/// Each lane names the four bytes of its source.
STRIDA_INLINE f32x4 permute(f32x4 x, i32x4 order) {
  return (f32x4)look_up((u8x16)x, (u8x16)(order * 0x04040404 + 0x03020100));
}

STRIDA_INLINE i32x4 dot_pairs(i16x8 a, i16x8 b) {
  i32x4 low, high;
  asm("smull %0.4s, %1.4h, %2.4h" : "=w"(low) : "w"(a), "w"(b));
  asm("smull2 %0.4s, %1.8h, %2.8h" : "=w"(high) : "w"(a), "w"(b));
  asm("addp %0.4s, %1.4s, %2.4s" : "=w"(low) : "w"(low), "w"(high));
  return low;
}
STRIDA_INLINE i16x8 times_fraction(i16x8 a, i16x8 fraction) {
  asm("sqrdmulh %0.8h, %1.8h, %2.8h" : "=w"(a) : "w"(a), "w"(fraction));
  return a;
}
STRIDA_INLINE i16x8 pack(i32x4 a, i32x4 b) {
  i16x8 packed;
  asm("sqxtn %0.4h, %1.4s\n\tsqxtn2 %0.8h, %2.4s" : "=&w"(packed) : "w"(a), "w"(b));
  return packed;
}
STRIDA_INLINE u8x16 pack(i16x8 a, i16x8 b) {
  u8x16 packed;
  asm("sqxtun %0.8b, %1.8h\n\tsqxtun2 %0.16b, %2.8h" : "=&w"(packed) : "w"(a), "w"(b));
  return packed;
}

STRIDA_INLINE f32x4 decode(half, u16x4 codes) {
  f32x4 x;
  asm("fcvtl %0.4s, %1.4h" : "=w"(x) : "w"(codes));
  return x;
}
STRIDA_INLINE u16x4 encode(half, f32x4 x) {
  u16x4 codes;
  asm("fcvtn %0.4h, %1.4s" : "=w"(codes) : "w"(x));
  return codes;
}
STRIDA_INLINE i32x4 widen(u16x4 x) {
  i32x4 words;
  asm("uxtl %0.4s, %1.4h" : "=w"(words) : "w"(x));
  return words;
}
