#pragma once

#include <algorithm>
#include <strida/cpu/kernels/sparse/sites/interface.hpp>
#include <strida/cpu/simd/simd.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/sparse/sites/convert.inl"
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

/// For a result whose channels are planes. Few cells hold a site, so a tile stays zero between
/// tasks, and each task takes its sites out again.
template <class T, class R>
void scatter_to_planes(context& ctx, const site_list& sites, const view<const T, 2>& values,
                       const sink<R, 5>& out) {
  constexpr int64_t tile_channels = 16;
  const auto cells = tiling<4>::of_size(sites.shape, 2048);
  const int64_t blocks = ceil_div(out.shape[4], tile_channels);
  // An odd number of cache lines puts a site's channels in different sets of the cache.
  constexpr int64_t line = cache_line / sizeof(R);
  const int64_t pitch = (ceil_div(product(cells.tile()), line) | 1) * line;
  const int64_t tile_size = std::min(tile_channels, out.shape[4]) * pitch;
  const team crew(ctx, cells.count() * blocks, product(out.shape));
  const auto scratch = crew.scratch<R>(tile_size);
  for (int worker = 0; worker < crew.size(); ++worker) std::fill_n(scratch[worker], tile_size, R{});
  crew.run([&](int worker, int64_t task) {
    const auto [at, shape] = cells[task / blocks];
    const int64_t first = task % blocks * tile_channels;
    const int64_t channels = std::min(tile_channels, out.shape[4] - first);
    const int64_t origin = site_key(at, sites.shape);
    const int64_t* const last = sites.keys + sites.count;
    const int64_t* const begin = std::lower_bound(sites.keys, last, origin);
    const int64_t* const end = std::lower_bound(begin, last, origin + product(shape));
    R* const tile = scratch[worker];
    for (const int64_t* key = begin; key < end; ++key) {
      const T* const row = &values(sites.rows[key - sites.keys], first);
      for (int64_t c = 0; c < channels; ++c)
        tile[c * pitch + *key - origin] = convert<R>(row[c * values.stride(1)]);
    }
    const dims<4> steps = row_major(shape);
    out.write({at[0], at[1], at[2], at[3], first},
              {{},
               tile,
               {shape[0], shape[1], shape[2], shape[3], channels},
               {steps[0], steps[1], steps[2], steps[3], pitch}});
    for (const int64_t* key = begin; key < end; ++key) {
      for (int64_t c = 0; c < channels; ++c) tile[c * pitch + *key - origin] = 0;
    }
  });
}

template <class T>
void sparse_kernels<T>::gather(context& ctx, const site_list& sites, const view<const T, 5>& dense,
                               const sink<R, 2>& out) {
  kernel_for(ctx, baseline::gather_sites<T, R>, avx2::gather_sites<T, R>)(ctx, sites, dense, out);
}

template <class T>
void sparse_kernels<T>::scatter(context& ctx, const site_list& sites,
                                const view<const T, 2>& values, const sink<R, 5>& out) {
  if (product(out.shape) > 0 && std::abs(out.strides[4]) > std::abs(out.strides[3]))
    return scatter_to_planes(ctx, sites, values, out);
  kernel_for(ctx, baseline::scatter_sites<T, R>, avx2::scatter_sites<T, R>)(ctx, sites, values,
                                                                            out);
}

}  // namespace strida::detail::STRIDA_CPU
