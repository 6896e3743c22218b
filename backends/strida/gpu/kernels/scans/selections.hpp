#pragma once

// The vendor's scan numbers the flags that are set, and each writes its own row.

#include <strida/gpu/engine/pointwise.hpp>
#include <strida/gpu/primitives/sort.hpp>

namespace strida::detail::gpu {

/// Column c of the row that flag i selects, in an array of the given shape.
struct flag_position {
  dims<max_rank> shape;
  int rank;

  STRIDA_KERNEL int64_t operator()(int64_t flag, int64_t column) const {
    auto rest = static_cast<std::uint32_t>(flag);
    std::uint32_t index = 0;
    STRIDA_UNROLL
    for (int axis = max_rank - 1; axis >= 0; --axis) {
      if (axis >= rank || axis < column) continue;
      index = rest % static_cast<std::uint32_t>(shape[axis]);
      rest /= static_cast<std::uint32_t>(shape[axis]);
    }
    return index;
  }
};

template <class T>
struct flag_row {
  const T* rows;
  int64_t width;

  STRIDA_KERNEL T operator()(int64_t flag, int64_t column) const {
    return rows[flag * width + column];
  }
};

/// Thread (i, c) serves flag i, and also fills row i if no flag does.
template <class T, class Row>
struct place_selected_body {
  const bool* flags;
  const int32_t* numbers;
  int64_t count;
  T* out;
  dims<2> shape;
  Row row;
  T filler;

  STRIDA_KERNEL void operator()(const registers<int64_t, 2>& at, int) const {
    const int64_t i = at[0], column = at[1];
    if (i < count && flags[i] && numbers[i] <= shape[0])
      out[(numbers[i] - 1) * shape[1] + column] = row(i, column);
    if (i < shape[0] && i >= (count > 0 ? numbers[count - 1] : 0))
      out[i * shape[1] + column] = filler;
  }
};

template <class Gpu, class Flags, class T, class Space, class Row>
void place_selected(context<Gpu>& ctx, const Flags& flags, const view<T, 2, Space>& out,
                    const Row& row, T filler) {
  const int32_t* const numbers = running_sums(ctx, dense_copy<int32_t>(ctx, flags), flags.size());
  const dims<2> threads{std::max(flags.size(), out.extent(0)), out.extent(1)};
  for_each_run<one_element>(ctx, threads, row_major(threads),
                            place_selected_body<T, Row>{flags.data(), numbers, flags.size(),
                                                        out.data(), out.shape(), row, filler});
}

}  // namespace strida::detail::gpu
