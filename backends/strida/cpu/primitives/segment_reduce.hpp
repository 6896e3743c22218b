#pragma once

// Reduces the rows that each of some lists names. ops/groups/folds.hpp has the reductions.

#include <algorithm>
#include <functional>
#include <strida/cpu/engine/tile_io.hpp>
#include <strida/ops/groups/folds.hpp>
#include <strida/ops/groups/index_lists.hpp>

namespace strida::detail::STRIDA_CPU {

template <class Out>
struct list_results {
  /// Takes the results of some consecutive lists, as dense rows.
  std::function<void(int64_t first, int64_t count, const Out* rows)> take;
  Out* rows = nullptr;  ///< where they end up, if a kernel may as well write them there
};

/// The channels of `out` are axis 1, and its other axes number the lists.
template <class Out, int Rank>
list_results<Out> results_to(const sink<Out, Rank>& out) {
  const bool holds_rows =
      !out.stream && out.holds(interleaved_view<Out, Rank>(nullptr, out.shape, out.shape[1]));
  return {[&out](int64_t first, int64_t count, const Out* rows) {
            out.write_rows({{first, 0}, {count, out.shape[1]}}, rows, {out.shape[1], 1});
          },
          holds_rows ? out.at({}) : nullptr};
}

template <class Out>
list_results<Out> results_to(Out* rows, int64_t channels) {
  return {[rows, channels](int64_t first, int64_t count, const Out* found) {
            std::copy_n(found, count * channels, rows + first * channels);
          },
          rows};
}

template <class T, class Fold>
struct segment_reduce_kernel {
  static void run(context& ctx, const capped_lists<host_space>& lists, const view<const T, 2>& rows,
                  const Fold& fold, const list_results<compute_t<T>>& values,
                  const list_results<int32_t>& positions);
};

/// `rows` has contiguous channels. One pass gives the `values` and, if the fold has them, their
/// `positions`. Either may be left empty.
template <class T, class Fold>
void segment_reduce(context& ctx, const capped_lists<host_space>& lists,
                    const view<const T, 2>& rows, const Fold& fold,
                    const list_results<compute_t<T>>& values,
                    const list_results<int32_t>& positions = {}) {
  segment_reduce_kernel<T, Fold>::run(ctx, lists, rows, fold, values, positions);
}

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/primitives/segment_reduce/schedule.hpp>
#endif
