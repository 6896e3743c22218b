#pragma once

#include <strida/cpu/kernels/groups/segments/interface.hpp>
#include <strida/cpu/primitives/group_by.hpp>

namespace strida::detail::STRIDA_CPU {

STRIDA_CPU_DEFINITION void check_keys(context& ctx, const row_keys& keys) {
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

STRIDA_CPU_DEFINITION void group_rows(context& ctx, const row_keys& keys, int32_t* begin,
                                      int32_t* members) {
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
