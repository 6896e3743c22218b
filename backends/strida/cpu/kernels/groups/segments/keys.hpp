#pragma once

#include <strida/cpu/kernels/groups/segments/interface.hpp>
#include <strida/cpu/primitives/group_by.hpp>

namespace strida::detail::STRIDA_CPU {

inline void check_order(const row_keys& keys) {
  for (int64_t row = 1; keys.sorted && row < keys.rows; ++row) {
    if (keys.falls_at(row)) keys.refuse_fall(keys[row], row);
  }
}

STRIDA_CPU_DEFINITION void check_keys(context& ctx, const row_keys& keys) {
  check_order(keys);
  bool has_outside = false;
  const bool is_packed = !keys.wide && keys.stride == 1;
  for_each_range(ctx, keys.rows, 1 << 14, 1, [=, &has_outside](int64_t begin, int64_t end) {
    bool inside = true;
    if (is_packed) {
      // Blocks of a fixed size are what -O2 makes vectors of.
      constexpr int block = 64;
      const auto least = static_cast<int32_t>(keys.least);
      const auto last = convert<int32_t>(keys.groups - 1);
      int32_t outside = 0;
      for (; begin + block <= end; begin += block) {
        const int32_t* const some = static_cast<const int32_t*>(keys.data) + begin;
        for (int i = 0; i < block; ++i)
          outside |= int32_t{some[i] < least} | int32_t{some[i] > last};
      }
      inside = outside == 0;
    }
    for (int64_t row = begin; row < end; ++row) inside &= keys.allows(keys[row]);
    if (!inside) __atomic_store_n(&has_outside, true, __ATOMIC_RELAXED);
  });
  for (int64_t row = 0; has_outside && row < keys.rows; ++row) {
    if (!keys.allows(keys[row])) keys.refuse(keys[row], row);
  }
}

/// Writes `begin` if the keys lie in their range and never fall, and says whether they do.
template <class Index>
bool find_runs(context& ctx, const Index* keys, int64_t rows, int64_t groups, int32_t* begin) {
  if (rows == 0 || keys[0] < 0 || keys[rows - 1] >= groups) return false;
  bool falls = false;
  for_each_range(ctx, rows - 1, 1 << 14, 1, [&](int64_t row, int64_t end) {
    constexpr int block = 64;
    int found = __atomic_load_n(&falls, __ATOMIC_RELAXED);
    for (; row + block <= end && found == 0; row += block) {
      for (int i = 0; i < block; ++i) found |= int{keys[row + i + 1] < keys[row + i]};
    }
    for (; row < end && found == 0; ++row) found |= int{keys[row + 1] < keys[row]};
    if (found != 0) __atomic_store_n(&falls, true, __ATOMIC_RELAXED);
  });
  if (falls) return false;
  // Each key leaves the end of its run, and an empty group ends where the one before it does.
  std::fill_n(begin, groups + 1, 0);
  for (int64_t row = 0; row < rows; ++row) begin[keys[row] + 1] = static_cast<int32_t>(row + 1);
  for (int64_t group = 0, end = 0; group <= groups; ++group)
    begin[group] = static_cast<int32_t>(end = std::max<int64_t>(end, begin[group]));
  return true;
}

STRIDA_CPU_DEFINITION bool group_sorted_rows(context& ctx, const row_keys& keys, int32_t* begin) {
  if (keys.stride != 1) return false;
  return keys.wide
             ? find_runs(ctx, static_cast<const int64_t*>(keys.data), keys.rows, keys.groups, begin)
             : find_runs(ctx, static_cast<const int32_t*>(keys.data), keys.rows, keys.groups,
                         begin);
}

STRIDA_CPU_DEFINITION void group_rows(context& ctx, const row_keys& keys, int32_t* begin,
                                      int32_t* members) {
  if (group_sorted_rows(ctx, keys, begin)) return count_from(int32_t{0}, keys.rows, members);
  check_order(keys);
  const auto check = [&] {
    if (!keys.drops) check_keys(ctx, keys);
  };
  group_by(
      ctx, keys.rows, keys.groups, [keys](int64_t row) { return keys[row]; }, check, begin,
      members);
}

STRIDA_CPU_DEFINITION void write_numbers(const number_members_op<host_space>& op, int32_t* out) {
  const number_members_op<host_space> own = op;
  std::fill_n(out, own.lists.slots(), -1);
  for (int32_t list = 0; list < own.lists.count(); ++list) {
    for (int32_t slot = own.lists.first_slot(list), end = slot + own.lists.size(list); slot < end;
         ++slot)
      own.write(list, slot, out);
  }
}

}  // namespace strida::detail::STRIDA_CPU
