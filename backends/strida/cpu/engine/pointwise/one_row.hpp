#pragma once

// A short cut for small arrays, where planning a loop would take longer than running it.

#include <strida/cpu/engine/pointwise/interface.hpp>

namespace strida::detail::STRIDA_CPU {

inline constexpr int64_t one_row_elements = 4096;

/// Copies `from` to row-major order, and returns the end of the copy.
template <int Axis = 0, class T, int Rank>
STRIDA_INLINE T* copy_in_order(T* to, const T* from, const dims<Rank>& shape,
                               const int64_t* strides) {
  if constexpr (Axis == Rank) {
    *to = *from;
    return to + 1;
  } else if (constexpr int64_t step = 16 / sizeof(T); Axis == Rank - 1 && strides[Axis] == 0) {
    // Whole steps, which spill into the next row or the slack after the last.
    const T value = *from;
    for (int64_t i = 0; i < shape[Axis]; i += step) std::fill_n(to + i, step, value);
    return to + shape[Axis];
  } else {
    for (int64_t i = 0; i < shape[Axis]; ++i)
      to = copy_in_order<Axis + 1>(to, from + i * strides[Axis], shape, strides);
    return to;
  }
}

/// An output and its inputs, each as one contiguous row.
template <int Count>
class one_row {
 public:
  /// False if the output is not row-major, or the inputs that are not would overflow the stack.
  template <class Out, class Flat>
  STRIDA_INLINE bool list(const Out& out, const Flat& flat) {
    if (!is_row_major(out)) return false;
    blocks[count_++] = {reinterpret_cast<std::byte*>(out.data()), 0, sizeof *out.data()};
    for_each_node(flat, [&]<class Node>(const Node& node) {
      if constexpr (is_view<Node>) add(node, out.shape());
    });
    return used_ <= sizeof stage_;
  }

  kernel_rows blocks[Count];

 private:
  template <class T, int From, int Rank>
  [[gnu::noinline]] void add(const view<const T, From>& input, const dims<Rank>& shape) {
    const int64_t size = product(shape);
    T* row = const_cast<T*>(input.data());
    if (input.size() != size || !is_row_major(input)) {
      const std::size_t first = used_;
      used_ += to_unsigned(round_up(size * int64_t{sizeof(T)} + 16, cache_line));
      if (used_ > sizeof stage_) return;
      row = reinterpret_cast<T*>(stage_ + first);
      copy_in_order(row, input.data(), shape, operand_of(input, Rank).strides);
    }
    blocks[count_++] = {reinterpret_cast<std::byte*>(row), 0, sizeof(T)};
  }

  int count_ = 0;
  std::size_t used_ = 0;
  alignas(cache_line) std::byte stage_[2048];
};

}  // namespace strida::detail::STRIDA_CPU
