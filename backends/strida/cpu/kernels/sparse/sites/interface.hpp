#pragma once

#include <strida/cpu/engine/tile_io.hpp>
#include <strida/ops/sparse/sparse_sites.hpp>

namespace strida::detail::STRIDA_CPU {

template <class T>
struct sparse_kernels {
  using R = compute_t<T>;

  static void gather(context& ctx, const site_list& sites, const view<const T, 5>& dense,
                     const sink<R, 2>& out);
  static void scatter(context& ctx, const site_list& sites, const view<const T, 2>& values,
                      const sink<R, 5>& out);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/sparse/sites/schedule.hpp>
#endif
