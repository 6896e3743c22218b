#include <strida/cpu/simd/traits/x86_256.inl>

inline constexpr int vector_bytes = 32;
inline constexpr int vector_registers = 16;
inline constexpr bool has_gathers = false;
