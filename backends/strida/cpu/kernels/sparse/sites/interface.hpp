#pragma once

#include <strida/cpu/engine/tile_io.hpp>
#include <strida/ops/sparse/sparse_max_pool3d.hpp>

namespace strida::detail::STRIDA_CPU {

void link_sites(context& ctx, const site_list& inputs, const site_window& window,
                link_storage<host_space>& map);

/// The pool's rows have contiguous channels.
template <class T>
struct sparse_kernels {
  using R = compute_t<T>;

  static void gather(context& ctx, const site_list& sites, const view<const T, 5>& dense,
                     const sink<R, 2>& out);
  static void scatter(context& ctx, const site_list& sites, const view<const T, 2>& values,
                      const sink<R, 5>& out);

  /// With `names_first`, a result holds the bits of the first row that has the maximum.
  static void pool(context& ctx, const sparse_max_pool3d_op& op, const view<const T, 2>& values,
                   bool names_first, const sink<R, 2>& out);
};

/// G is the upstream gradient's type: T, or the type that T is computed in.
template <class T, class G>
struct sparse_gradient_kernels {
  using R = compute_t<T>;

  static void route(context& ctx, const sparse_max_pool3d_op& op, const view<const T, 2>& values,
                    const view<const R, 2>& maxima, const view<const G, 2>& upstream,
                    const sink<R, 2>& d_values);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/sparse/sites/schedule.hpp>
#endif
