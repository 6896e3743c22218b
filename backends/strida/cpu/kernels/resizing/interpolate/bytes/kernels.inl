/// Ties go to even, since a halving has a tie in every fourth pixel.
STRIDA_INLINE wide<std::uint8_t> to_bytes(wide<short> a, wide<short> b) {
  constexpr short under_half = (1 << (level_bits - 1)) - 1;
  return pack((a + under_half + (a >> level_bits & 1)) >> level_bits,
              (b + under_half + (b >> level_bits & 1)) >> level_bits);
}

#include <strida/cpu/kernels/resizing/interpolate/bytes/halving.inl>
#include <strida/cpu/kernels/resizing/interpolate/bytes/many_taps.inl>
#include <strida/cpu/kernels/resizing/interpolate/bytes/two_taps.inl>
