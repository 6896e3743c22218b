#pragma once

#include <strida/cpu/engine/lookahead.hpp>
#include <strida/cpu/kernels/resizing/interpolate/interface.hpp>

namespace strida::detail::STRIDA_CPU {

/// Output lines [first, first + count) of a matrix, read from `in`, which starts at input line
/// `first_read`.
template <class R>
struct filter_job {
  const band_matrix<R>& matrix;
  int64_t first;
  int64_t count;
  pitched<const R> in;
  int64_t first_read;
  pitched<R> out;
};

/// The rows of a tile whose `cols` outputs start at `first`, for the horizontal pass.
template <class R>
struct column_job {
  int64_t first;
  int64_t cols;
  pitched<const R> from;
  int64_t rows;
  pitched<R> to;
};

/// The kernels of one instruction set.
template <class R>
struct resize_passes {
  int64_t lanes;
  void (*filter)(const filter_job<R>& job, int64_t length, bool stream, lookahead& next);
  /// Null, unless the horizontal pass is better done from lists of each vector's taps.
  const void* (*list_columns)(context& ctx, const band_matrix<R>& matrix, int64_t channels,
                              int64_t tile);
  void (*filter_listed)(const void* lists, const column_job<R>& job, lookahead& next);
};

}  // namespace strida::detail::STRIDA_CPU
