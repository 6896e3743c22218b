#pragma once

// The matrix operation for the types that a vendor's unit does not take. A thread holds 4 rows by 2
// columns of each fragment, chosen so that it loads packets.

#include <strida/gpu/engine/access.hpp>
#include <strida/gpu/primitives/matrix_tile/shape.hpp>

namespace strida::detail::gpu {

template <class T>
class by_threads {
  using real = compute_t<T>;
  static constexpr int terms = 4;  // at a time

 public:
  template <int Rows, int Columns>
  STRIDA_KERNEL static void add_products(real (&sums)[Rows][Columns][fragment_share],
                                         const operand_fragments<T>& a,
                                         const operand_fragments<T>& b, int columns, int lane) {
    STRIDA_NO_UNROLL
    for (int first = 0; first < slice_terms<T>; first += terms) {
      registers<real, 4 * terms> left[Rows];
      STRIDA_UNROLL
      for (int r = 0; r < Rows; ++r) left[r] = load<4>(a[r], a.outer, first, lane / 8);
      STRIDA_UNROLL
      for (int c = 0; c < Columns; ++c) {
        if (c >= columns) continue;
        const auto right = load<2>(b[c], b.outer, first, lane % 8);
        STRIDA_UNROLL
        for (int r = 0; r < Rows; ++r) add_terms(sums[r][c], left[r], right);
      }
    }
  }

  STRIDA_KERNEL static void store(real* to, const real (&sums)[fragment_share], bool transposed,
                                  bool rows_outer, bool columns_outer, int lane) {
    STRIDA_UNROLL
    for (int i = 0; i < fragment_share; ++i) {
      const int row = line_of<4>(rows_outer, lane / 8, i / 2);
      const int column = line_of<2>(columns_outer, lane % 8, i % 2);
      to[transposed ? column * fragment_side + row : row * fragment_side + column] = sums[i];
    }
  }

 private:
  /// Number `i` of the `Count` rows or columns that one of a fragment's owners has.
  template <int Count>
  STRIDA_KERNEL static int line_of(bool outer, int owner, int i) {
    return outer ? owner * Count + i : owner + fragment_side / Count * i;
  }

  template <int Count>
  STRIDA_KERNEL static registers<real, Count * terms> load(const T* fragment, bool outer, int first,
                                                           int owner) {
    registers<real, Count * terms> all;
    if (outer) {
      STRIDA_UNROLL
      for (int k = 0; k < terms; ++k) {
        const auto line = widened<real>(packet_at<const packet<T, Count>>(
            fragment + (first + k) * fragment_side + line_of<Count>(true, owner, 0)));
        STRIDA_UNROLL
        for (int i = 0; i < Count; ++i) all[i * terms + k] = line[i];
      }
    } else {
      STRIDA_UNROLL
      for (int i = 0; i < Count; ++i) {
        const auto line = widened<real>(packet_at<const packet<T, terms>>(
            fragment + line_of<Count>(false, owner, i) * slice_terms<T> + first));
        STRIDA_UNROLL
        for (int k = 0; k < terms; ++k) all[i * terms + k] = line[k];
      }
    }
    return all;
  }

  STRIDA_KERNEL static void add_terms(real (&sums)[fragment_share],
                                      const registers<real, 4 * terms>& rows,
                                      const registers<real, 2 * terms>& columns) {
    STRIDA_UNROLL
    for (int k = 0; k < terms; ++k) {
      STRIDA_UNROLL
      for (int i = 0; i < fragment_share; ++i)
        sums[i] += rows[i / 2 * terms + k] * columns[i % 2 * terms + k];
    }
  }
};

}  // namespace strida::detail::gpu
