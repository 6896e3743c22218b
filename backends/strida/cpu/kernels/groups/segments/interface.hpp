#pragma once

#include <strida/cpu/engine/tile_io.hpp>
#include <strida/ops/groups/found_lists.hpp>

namespace strida::detail::STRIDA_CPU {

/// Throws for the first key that is out of range.
void check_keys(context& ctx, const row_keys& keys);

/// An error leaves the lists as they were.
void group_rows(context& ctx, const row_keys& keys, int32_t* begin, int32_t* members);

/// If the keys are valid and sorted already, writes only `begin`, and says so.
bool group_sorted_rows(context& ctx, const row_keys& keys, int32_t* begin);

void write_numbers(const number_members_op<host_space>& op, int32_t* out);

/// The arrays are dense, with a row for each group.
template <class R>
struct segment_gradient_kernels {
  /// Gives each row its group's row of `upstream`: all of it, its share of a mean, or the channels
  /// in which it is among the `winners`.
  static void backward(context& ctx, const capped_lists<host_space>& lists, const R* upstream,
                       bool averages, const int32_t* winners, const sink<R, 2>& d_values);

  /// dots[i] = the product of row first[i] of `a` and row second[i] of `b`.
  static void multiply_rows(context& ctx, const R* a, const row_keys& first, const R* b,
                            const row_keys& second, int64_t channels, R* dots);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/groups/segments/schedule.hpp>
#endif
