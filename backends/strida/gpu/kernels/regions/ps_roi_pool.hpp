#pragma once

// The bins' edges are tabulated first. The exact backward pass gathers from the rois that cover a
// pixel.

#include <cstdint>
#include <strida/gpu/primitives/bad_rois.hpp>
#include <strida/gpu/primitives/scattered_sums.hpp>
#include <strida/gpu/primitives/sensitive_bins.hpp>
#include <strida/ops/regions/ps_roi_pool.hpp>

namespace strida::detail::gpu {

template <class Real>
struct pooled_bins {
  dims<2> bins;
  int32_t* images;    // by roi; -1 if its index is bad, and its bins are then empty
  bin_range* ranges;  // [roi][the rows' bins, then the columns']

  STRIDA_KERNEL int32_t image(int64_t roi) const { return images[roi]; }
  STRIDA_KERNEL bin_range range(int64_t roi, int axis, int64_t bin) const {
    return ranges[roi * (bins[0] + bins[1]) + axis * bins[0] + bin];
  }

  template <class Index>
  STRIDA_KERNEL pixel_shares<Real> shares(Index roi, Index i, Index j, Index, Index x) const {
    const bin_range cols = range(roi, 1, j);
    const Real share = 1 / bin_area<Real>(range(roi, 0, i), cols);
    pixel_shares<Real> run;
    STRIDA_UNROLL
    for (int k = 0; k < run.width; ++k) {
      run.weight[k] = share;
      run.reached[k] = (x + k >= cols.begin) & (x + k < cols.end);
    }
    return run;
  }
};

/// The pixels of output (k, _, i, j).
struct roi_bin {
  bin_range rows;
  bin_range cols;
  int32_t image;

  template <class Real, class Index>
  STRIDA_KERNEL roi_bin(const pooled_bins<Real>& table, const registers<Index, 4>& at)
      : rows(table.range(at[0], 0, at[2])),
        cols(table.range(at[0], 1, at[3])),
        image(table.image(at[0])) {}

  template <class Visit>
  STRIDA_KERNEL void for_each_pixel(const Visit& visit) const {
    for (int32_t y = rows.begin; y < rows.end; ++y) {
      STRIDA_NO_UNROLL
      for (int32_t x = cols.begin; x < cols.end; ++x) visit(y, x);
    }
  }
};

template <class Gpu, class Real, class Rois>
struct tabulate_bins_body {
  ps_roi_pool_op op;
  Rois rois;
  pooled_bins<Real> table;
  roi_reporter<Gpu> reporter;

  STRIDA_KERNEL void operator()(const registers<int64_t, 2>& at, int) const {
    const int64_t roi = at[0], slot = at[1];
    const int64_t image = reporter.check(rois, roi);
    table.ranges[roi * (table.bins[0] + table.bins[1]) + slot] =
        image < 0              ? bin_range{0, 0}
        : slot < table.bins[0] ? op.bin(rois, roi, 0, slot)
                               : op.bin(rois, roi, 1, slot - table.bins[0]);
    if (slot == 0) table.images[roi] = static_cast<int32_t>(image);
  }
};

template <class Real, class Gpu, class Rois>
pooled_bins<Real> tabulate_bins(context<Gpu>& ctx, const ps_roi_pool_op& op, const Rois& rois) {
  const dims<2> bins = op.options.output_size;
  const dims<2> slots{rois.size() / 5, bins[0] + bins[1]};
  check_roi_count(op.name, slots[0], op.input[0]);
  const pooled_bins<Real> table{bins, ctx.memory.template take<int32_t>(slots[0]),
                                ctx.memory.template take<bin_range>(product(slots))};
  for_each_run<one_element>(
      ctx, slots, row_major(slots),
      tabulate_bins_body<Gpu, Real, Rois>{op, rois, table, {ctx, op.name, op.input[0]}});
  return table;
}

template <class Real, class Shape, class T, class Target>
struct pool_bins_body {
  pooled_bins<Real> table;
  binned_image<Shape> input;
  writer<Shape, Target> out;

  STRIDA_KERNEL void operator()(const registers<typename Shape::index, 4>& at, int length) const {
    const roi_bin bin(table, at);
    const auto origin = input.origin(bin.image < 0 ? 0 : bin.image, at);
    registers<Real, Shape::width> sum{};
    bin.for_each_pixel([&](int32_t y, int32_t x) {
      const auto offset = origin + y * input.array.stride(2) + x * input.array.stride(3);
      add_scaled(sum, Real{1}, widened<Real>(input.array.template fetch<T>(offset, length)));
    });
    STRIDA_UNROLL
    for (int o = 0; o < Shape::width; ++o) sum[o] /= bin_area<Real>(bin.rows, bin.cols);
    out(at, length, sum);
  }
};

template <class Gpu, class Real>
struct mask_bins_body {
  pooled_bins<Real> table;
  sensitive_masks<Gpu> masks;

  STRIDA_KERNEL void operator()(const registers<int64_t, 2>& at, int) const {
    const int64_t roi = at[0];
    const int axis = at[1] < table.bins[0] ? 0 : 1;
    const int64_t bin = at[1] - axis * table.bins[0];
    if (at[1] == 0 && table.image(roi) >= 0) masks.enter(roi, table.image(roi));
    const bin_range range = table.range(roi, axis, bin);
    for (int32_t pixel = range.begin; pixel < range.end; ++pixel)
      masks.mark_pixel(roi, axis, bin, pixel);
  }
};

template <class Gpu, class Real, class Shape, class Upstream>
struct scatter_bins_body {
  using index = typename Shape::index;
  pooled_bins<Real> table;
  reader<Real, Shape, 4, Upstream> upstream;
  sums_for<Gpu, Real, Shape, 4> sums;

  STRIDA_KERNEL void operator()(const registers<index, 4>& at, int) const {
    const roi_bin bin(table, at);
    const Real share = upstream.element(at) / bin_area<Real>(bin.rows, bin.cols);
    const int64_t channel = (at[1] * table.bins[0] + at[2]) * table.bins[1] + at[3];
    const auto origin = static_cast<index>(bin.image * sums.strides[0] + channel * sums.strides[1]);
    bin.for_each_pixel([&](int32_t y, int32_t x) {
      sums.add_atomically(origin + y * static_cast<index>(sums.strides[2]) +
                              x * static_cast<index>(sums.strides[3]),
                          share);
    });
  }
};

template <class Gpu, class Real, class Input, class Target>
void pool_bins(context<Gpu>& ctx, const pooled_bins<Real>& table, const Input& image,
               const Target& target) {
  with_run_shape<4, 1>(fits_narrow(image, target), [&]<class Shape>(Shape) {
    for_each_run<Shape>(ctx, target.out.shape(), target.out.strides(),
                        pool_bins_body<Real, Shape, typename Input::value_type, Target>{
                            table, {image, product(table.bins), table.bins[1]}, target});
  });
}

template <class Gpu, class Real, class Upstream, class Target>
void pool_bins_backward(context<Gpu>& ctx, const ps_roi_pool_op& op, const pooled_bins<Real>& table,
                        const dims<4>& shape, const Upstream& d_out, const Target& target) {
  if (ctx.determinism == determinism::exact) {
    const sensitive_masks<Gpu> masks(ctx, op.input, shape);
    const dims<2> slots{shape[0], shape[2] + shape[3]};
    for_each_run<one_element>(ctx, slots, row_major(slots),
                              mask_bins_body<Gpu, Real>{table, masks});
    return gather_sensitive<Real>(ctx, masks, table, shape, d_out, target);
  }
  with_run_shape<1, 0>(fits_narrow(shape, d_out, target), [&]<class Shape>(Shape) {
    using sums = sums_for<Gpu, Real, Shape, 4>;
    scatter_with_atomics<sums>(ctx, target, innermost_axis(target.out), [&](const sums& to) {
      for_each_run<Shape>(ctx, shape, row_major(shape),
                          scatter_bins_body<Gpu, Real, Shape, Upstream>{table, d_out, to});
    });
  });
}

}  // namespace strida::detail::gpu
