// Any other processor, and a GPU compiler's device pass.

inline constexpr int vector_bytes = 16;
inline constexpr int vector_registers = 16;
inline constexpr bool has_gathers = false;
inline constexpr bool has_table_look_ups = false;
