#pragma once

// Matrix products over rows that are given one by one, which no BLAS takes.

#include <strida/cpu/engine/lookahead.hpp>
#include <strida/cpu/engine/tile_io.hpp>

namespace strida::detail::STRIDA_CPU {

/// A row of each of two matrices, as offsets in elements.
struct row_pair {
  int64_t first;
  int64_t second;
};

/// The products take whole vectors, so the rows that they load as vectors are padded to this.
template <class R>
inline constexpr int64_t column_unit = cache_line / sizeof(R);

/// `add_outer_products` reads at least this many elements of a row.
inline constexpr int64_t least_depth = 4;

/// The terms of a product, where they lie in `count` runs of `depth` along a row of the first
/// matrix. They meet the rows of the second in order.
struct term_runs {
  const int64_t* starts;
  int64_t count;
  int64_t depth;
  bool adds;                   ///< whether the product is added to the result, or replaces it
  lookahead* ahead = nullptr;  ///< if given, two that take a step for each few rows
};

/// Each element is summed in the order of its terms, whatever rows or columns are beside it.
template <class R>
struct matrix_kernels {
  /// For each pair, c[second + n] += the sum over k below `depth` of a[first + k] * b(k, n). No two
  /// pairs share a row of c.
  void (*add_products)(const row_pair* pairs, int64_t count, const R* a, pitched<const R> b, R* c,
                       int64_t depth, int64_t columns);
  /// The same for terms in runs.
  void (*multiply)(const row_pair* pairs, int64_t count, const R* a, pitched<const R> b, R* c,
                   term_runs terms, int64_t columns);
  /// c(k, n) += the sum over the pairs of a[first + k] * b[second + n], for k below `depth`.
  void (*add_outer_products)(const row_pair* pairs, int64_t count, const R* a, const R* b,
                             pitched<R> c, int64_t depth, int64_t columns);
  /// The columns that are taken at once. A matrix that is packed in panels this wide is read in
  /// order.
  int64_t panel;

  static matrix_kernels of(const context& ctx);
};

/// A matrix whose rows may be read for `length` elements: the source's own, or a copy padded with
/// zeros.
template <class R>
pitched<const R> readable_rows(context& ctx, const source<R, 2>& matrix, int64_t length) {
  const dims<2>& shape = matrix.shape;
  if (matrix.memory != nullptr && length == shape[1] && (length == 1 || matrix.strides[1] == 1))
    return {matrix.memory, matrix.strides[0]};
  R* const copy = ctx.memory.take<R>(shape[0] * length);
  if (length > shape[1]) std::fill_n(copy, shape[0] * length, R{});
  if (product(shape) > 0) matrix.fill(ctx, {}, {{}, copy, shape, {length, 1}});
  return {copy, length};
}

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/primitives/matrix_tile/schedule.hpp>
#endif
