#pragma once

#include <cstddef>
#include <strida/cpu/engine/context.hpp>

namespace strida::detail::STRIDA_CPU {

/// It is a template so that only a program that selects compiles it.
template <class Flag = bool>
struct selection_kernels {
  using flags = view<const Flag, 1>;

  static int64_t count(context& ctx, const flags& mask);
  /// The output is row-major, and `shape` has an extent for each of its columns.
  static void list(context& ctx, const flags& mask, const int64_t* shape,
                   const view<int64_t, 2>& out);
  /// Both arrays are row-major, with rows of one length.
  static void move_rows(context& ctx, const flags& mask, const std::byte* rows,
                        const view<std::byte, 2>& out);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/scans/selections/schedule.hpp>
#endif
