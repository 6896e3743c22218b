#include <strida/cpu/simd/traits/x86_128.inl>
// Left to itself, the compiler would fuse some loops of a kernel and not others.
#if defined(__FMA__)
#include <strida/cpu/simd/traits/x86_fused_128.inl>
#endif

inline constexpr int vector_bytes = 16;
inline constexpr int vector_registers = 16;
inline constexpr bool has_gathers = false;
inline constexpr bool has_table_look_ups = false;
