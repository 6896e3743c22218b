#pragma once

// The exact form sorts the samples by the cell that they fall in, once for all channels, and each
// input pixel then gathers from the cells around it. A bilinear point is one sample, which reaches
// the 2 x 2 pixels of its cell. In the other modes each tap is a sample that reaches one pixel.

#include <cstdint>
#include <strida/gpu/grid_sample/sampler.hpp>
#include <strida/gpu/sort.hpp>

namespace strida::detail::gpu {

struct sample_cells {
  int64_t rows;  // of cells: one more than of pixels, since a bilinear cell may start at -1
  int64_t cols;
  std::uint32_t count;  // also the key of a sample that reaches no pixel
  int samples_per_point;
  int span;  // pixels that a sample reaches along an axis

  /// The cell whose first pixel is (row, col).
  STRIDA_KERNEL std::uint32_t key(int64_t n, int64_t row, int64_t col) const {
    return static_cast<std::uint32_t>((n * rows + row + 1) * cols + col + 1);
  }
};

/// A sample's point, and its weights for the cell's second row and column. With a span of 1,
/// `across` is its whole weight.
template <class Real>
struct alignas(16) sample_record {
  Real down;
  Real across;
  int32_t i;
  int32_t j;
};

template <class Real, class Grid>
struct list_samples_body {
  using shape = run_shape<int64_t, 1, 0>;
  point_sampler<Real, shape, 0, Grid> sampler;
  sample_cells cells;
  run_numbering<run_shape<int32_t, 1, 0>, 3> points;
  keyed_values<std::uint32_t> items;
  sample_record<Real>* records;

  STRIDA_KERNEL void operator()(int64_t point) const {
    const auto at = points.start(point);
    const int64_t first = point * cells.samples_per_point;
    for (int64_t sample = first; sample < first + cells.samples_per_point; ++sample) {
      items.keys[sample] = cells.count;
      items.values[sample] = static_cast<int32_t>(sample);
    }
    if (cells.span == 1) {
      return sampler.for_each_tap({at[0], 0, at[1], at[2]}, [&](const auto& tap) {
        items.keys[first + tap.number] = cells.key(at[0], tap.row, tap.col);
        records[first + tap.number] = {0, tap.weight, at[1], at[2]};
      });
    }
    const auto g = sampler.point({at[0], 0, at[1], at[2]});
    const auto x = formula::taps_of<2>(sampler.op.axes[0], g[0]);
    const auto y = formula::taps_of<2>(sampler.op.axes[1], g[1]);
    const auto row = static_cast<int64_t>(y.index[0]);
    const auto col = static_cast<int64_t>(x.index[0]);
    if (row < -1 || row + 1 >= cells.rows || col < -1 || col + 1 >= cells.cols) return;
    items.keys[first] = cells.key(at[0], row, col);
    records[first] = {y.weight[1], x.weight[1], at[1], at[2]};
  }
};

/// Finds where each cell's samples begin, and puts the records in the sorted order.
template <class Real>
struct index_cells_body {
  keyed_values<std::uint32_t> sorted;
  const sample_record<Real>* records;
  int32_t samples;
  std::uint32_t cells;
  int32_t* begin;
  sample_record<Real>* sorted_records;

  STRIDA_KERNEL void operator()(int64_t index) const {
    if (index < samples && sorted.keys[index] < cells)
      sorted_records[index] = records[sorted.values[index]];
    if (index > cells) return;
    begin[index] = static_cast<int32_t>(
        first_where(samples, [&](int64_t i) { return sorted.keys[i] >= index; }));
  }
};

template <class Real, class Shape, class Upstream, class Target>
struct gather_samples_body {
  sample_cells cells;
  const int32_t* begin;
  const sample_record<Real>* records;
  reader<Real, Shape, 4, Upstream> upstream;
  writer<Shape, Target> d_input;

  STRIDA_KERNEL void operator()(const registers<typename Shape::index, 4>& at, int length) const {
    registers<Real, Shape::width> sum{};
    for (int up = 0; up < cells.span; ++up) {
      // The cell to the left comes just before the pixel's own in the sorted order.
      const int32_t* const own = begin + cells.key(at[0], at[2] - up, at[3]);
      for (int32_t k = own[1 - cells.span], middle = own[0], end = own[1]; k < end; ++k) {
        const sample_record<Real> sample = records[k];
        const Real across = k < middle || cells.span == 1 ? sample.across : 1 - sample.across;
        add_scaled(sum, across * (up == 1 ? sample.down : 1 - sample.down),
                   upstream({at[0], at[1], sample.i, sample.j}, length));
      }
    }
    d_input(at, length, sum);
  }
};

template <class Gpu, class Real, class Grid, class Upstream, class Target>
void gather_input_gradient(context<Gpu>& ctx, const grid_sample_op<Real>& op, const dims<4>& shape,
                           const Grid& grid, const Upstream& upstream, const Target& target) {
  const dims<4> in = target.out.shape();
  const dims<3> points{shape[0], shape[2], shape[3]};
  const int per_point = op.options.mode == interpolation::bicubic ? 16 : 1;
  const int64_t samples = product(points) * per_point;
  const int64_t cell_count = in[0] * (in[2] + 1) * (in[3] + 1);
  if (std::max(samples, cell_count) >= highest<int32_t>) {
    fail(op.name, "backward", "fewer than 2^31 samples and pixels, or determinism::atomics",
         std::max(samples, cell_count));
  }
  const sample_cells cells{in[2] + 1, in[3] + 1, static_cast<std::uint32_t>(cell_count), per_point,
                           op.options.mode == interpolation::bilinear ? 2 : 1};
  const keyed_values<std::uint32_t> items(ctx, samples);
  auto* const records = ctx.memory.template take<sample_record<Real>>(2 * samples);
  auto* const begin = ctx.memory.template take<int32_t>(cell_count + 1);
  ctx.for_each_index(product(points),
                     list_samples_body<Real, Grid>{
                         {op, grid}, cells, {points, row_major(points)}, items, records});
  ctx.for_each_index(
      std::max(samples, cell_count + 1),
      index_cells_body<Real>{sorted(ctx, items, samples, 32 - __builtin_clz(cells.count)), records,
                             static_cast<int32_t>(samples), cells.count, begin, records + samples});
  with_run_shape<sampled_channels, 1>(
      fits_narrow(shape, upstream, target), [&]<class Shape>(Shape) {
        for_each_run<Shape>(ctx, in, target.out.strides(),
                            gather_samples_body<Real, Shape, Upstream, Target>{
                                cells, begin, records + samples, upstream, target});
      });
}

template <class Gpu, class Sampler, class Upstream>
struct scatter_samples_body {
  using real = typename Sampler::real;
  using shape = typename Sampler::shape;
  Sampler sampler;
  reader<real, shape, 4, Upstream> upstream;
  device_array<shape, 4> sums;

  STRIDA_KERNEL void operator()(const typename Sampler::position& at, int length) const {
    const auto g = upstream(at, length);
    sampler.for_each_tap(at, [&](const auto& tap) {
      real* const cell = sums.template address<real>({at[0], at[1], tap.row, tap.col});
      STRIDA_UNROLL
      for (int i = 0; i < shape::width; ++i) {
        if (i < length) Gpu::atomic_add(cell + i * sums.run_stride(), tap.weight * g[i]);
      }
    });
  }
};

template <class Gpu, class Real, class Grid, class Upstream, class Target>
void scatter_input_gradient(context<Gpu>& ctx, const grid_sample_op<Real>& op, const dims<4>& shape,
                            const Grid& grid, const Upstream& upstream, const Target& target) {
  with_atomic_sums<Real>(ctx, target, [&](const auto& sums) {
    with_sampler(op, grid, fits_narrow(shape, grid, upstream, sums),
                 [&]<class Sampler>(const Sampler& sampler) {
                   using run = typename Sampler::shape;
                   for_each_run<run>(
                       ctx, shape, sums.strides(),
                       scatter_samples_body<Gpu, Sampler, Upstream>{
                           sampler, upstream, device_array<run, 4>(operand_of(sums))});
                 });
  });
}

}  // namespace strida::detail::gpu
