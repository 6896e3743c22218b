// The vector layer of one instruction set. Its traits give the width, and overloads for the vectors
// that it has an instruction for. The templates after them serve every other vector, of any width.

#include STRIDA_CPU_TRAITS

#include <strida/cpu/simd/lanes.inl>
#include <strida/cpu/simd/shuffles.inl>

#include <strida/cpu/simd/memory.inl>

#include <strida/cpu/simd/fixed_point.inl>
#include <strida/cpu/simd/math.inl>
#include <strida/cpu/simd/trigonometry.inl>

#include <strida/cpu/simd/special.inl>
