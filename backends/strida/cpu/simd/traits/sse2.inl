#include <strida/cpu/simd/traits/x86_128.inl>

inline constexpr int vector_bytes = 16;
inline constexpr bool has_gathers = false;
inline constexpr bool has_table_look_ups = false;
