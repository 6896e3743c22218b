#pragma once

// A task takes some lines from end to end, a tile at a time. Along the last axis, each tile of a
// sum is scanned from zero and then offset, so threads that share one long line give the same bits.

#include <algorithm>
#include <strida/core/checks.hpp>
#include <strida/cpu/engine/pointwise/body.hpp>
#include <strida/cpu/kernels/scans/cumsum/interface.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/scans/cumsum/lines.inl"
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

template <class Reducer>
class tiled_scan {
  using T = typename Reducer::input;
  using A = typename Reducer::accumulator;
  using narrow = baseline::scanner<Reducer>;
  using wide = avx2::scanner<Reducer>;
  static constexpr int64_t tile_elements = 4096;
  /// A tile's product from 1 might overflow, where the line's has long been 0.
  static constexpr bool offsets_tiles = std::same_as<typename Reducer::step, fn::add>;

 public:
  tiled_scan(context& ctx, const source<T, max_rank>& in, int axis, const sink<T, max_rank>& out)
      : ctx_(ctx), in_(in), out_(out), axis_(axis), length_(in.shape[axis]) {}

  void run() const {
    const int64_t inner = row_major(in_.shape)[axis_];
    const int64_t outer = product(in_.shape) / length_ / inner;
    // Few, wide matrices are cut into strips for the threads.
    const int64_t strip =
        outer < ctx_.threads && inner >= 512 ? ceil_div(inner, ctx_.threads) : tile_elements;
    const dims<max_rank> tile =
        tiling<max_rank>::of_size(in_.shape, std::min(strip, tile_elements)).tile();
    dims<max_rank> lines = in_.shape;
    lines[axis_] = 1;
    const tiling<max_rank> tasks(lines, tile);
    if (offsets_tiles && inner == 1 && outer < ctx_.threads && length_ > 16 * tile_elements) {
      for (int64_t line = 0; line < outer; ++line) share_line(tasks[line]);
      return;
    }
    const team crew(ctx_, tasks.count(), product(in_.shape));
    const auto scratch = crew.scratch<T>(2 * tile_elements);
    const auto totals = crew.scratch<A>(tile_elements);
    crew.run([&](int worker, int64_t task) {
      for (int64_t first = 0; first < length_; first += tile[axis_]) {
        const box<max_rank> part = part_of(tasks[task], first, tile[axis_]);
        with_tile(part, scratch[worker], [&](const T* from, T* to, bool streams) {
          scan_tile(part.shape, inner == 1, first == 0, from, to, totals[worker], streams);
        });
      }
    });
  }

 private:
  box<max_rank> part_of(box<max_rank> lines, int64_t first, int64_t most) const {
    lines.origin[axis_] = first;
    lines.shape[axis_] = std::min(most, length_ - first);
    return lines;
  }

  template <class Compute>
  void with_tile(const box<max_rank>& part, T* scratch, const Compute& compute) const {
    const auto results = dense_view(scratch + tile_elements, part.shape);
    const bool in_place = out_.holds(results);
    T* const to = in_place ? out_.at(part.origin) : results.data();
    const int64_t cols = row_major(part.shape)[axis_], row = cols > 1 ? cols : part.shape[axis_];
    const bool streams = in_place && out_.stream &&
                         (reinterpret_cast<std::uintptr_t>(to) | bytes_of<T>(row)) % 16 == 0;
    compute(in_.read(part.origin, dense_view(scratch, part.shape)).data(), to, streams);
    if (!in_place) out_.write(part.origin, results);
  }

  /// A tile has several matrices only if they are whole.
  void scan_tile(const dims<max_rank>& shape, bool is_last_axis, bool starts, const T* from, T* to,
                 A* totals, bool streams) const {
    const int64_t rows = shape[axis_], cols = row_major(shape)[axis_];
    const int64_t size = product(shape);
    const A none = Reducer::identity();
    if (is_last_axis) {
      const A before = starts ? none : *totals;
      *totals =
          offsets_tiles
              ? Reducer::combine(before, along_(from, to, size / rows, rows, before, none, streams))
              : along_(from, to, size / rows, rows, none, before, streams);
      return;
    }
    for (int64_t done = 0; done < size; done += rows * cols) {
      if (starts) std::fill_n(totals, cols, none);
      down_(from + done, to + done, rows, cols, totals, streams);
    }
  }

  /// Finds the totals of a round of tiles, and scans them while they are still in the cache.
  void share_line(const box<max_rank>& line) const {
    constexpr int64_t round = 256;
    const auto total_of =
        kernel_for(ctx_, narrow::template along<false>, wide::template along<false>);
    constexpr A none = {};
    A total = none;
    for (int64_t first = 0; first < length_; first += round * tile_elements) {
      const int64_t tiles = std::min(round, ceil_div(length_ - first, tile_elements));
      const auto part = [&](int64_t tile) {
        return part_of(line, first + tile * tile_elements, tile_elements);
      };
      const team crew(ctx_, tiles, tiles * tile_elements, 8);
      const auto scratch = crew.scratch<T>(2 * tile_elements);
      A offsets[round];
      crew.run([&](int worker, int64_t tile) {
        const auto [origin, shape] = part(tile);
        offsets[tile] = total_of(in_.read(origin, dense_view(scratch[worker], shape)).data(),
                                 scratch[worker], 1, shape[axis_], none, none, false);
      });
      for (int64_t tile = 0; tile < tiles; ++tile)
        total = Reducer::combine(total, std::exchange(offsets[tile], total));
      crew.run([&](int worker, int64_t tile) {
        const box<max_rank> own = part(tile);
        with_tile(own, scratch[worker], [&](const T* from, T* to, bool streams) {
          along_(from, to, 1, own.shape[axis_], offsets[tile], none, streams);
        });
      });
    }
  }

  context& ctx_;
  const source<T, max_rank>& in_;
  const sink<T, max_rank>& out_;
  int axis_;
  int64_t length_;
  A(*along_)
  (const T*, T*, int64_t, int64_t, A, A, bool) = kernel_for(ctx_, narrow::template along<true>,
                                                            wide::template along<true>);
  void (*down_)(const T*, T*, int64_t, int64_t, A*, bool) = kernel_for(ctx_, narrow::down,
                                                                       wide::down);
};

template <class Reducer>
void scan_kernels<Reducer>::scan(context& ctx, const source<T, max_rank>& in, int axis,
                                 const sink<T, max_rank>& out) {
  tiled_scan<Reducer>(ctx, in, axis, out).run();
}

}  // namespace strida::detail::STRIDA_CPU
