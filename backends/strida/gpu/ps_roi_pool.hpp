#pragma once

// The bins' edges are tabulated first. The exact backward pass gathers: for each row and column of
// each bin position, a bit mask says which rois cover it, and a pixel visits the rois in both
// masks.

#include <cstdint>
#include <strida/gpu/bad_rois.hpp>
#include <strida/gpu/executor.hpp>
#include <strida/ops/ps_roi_pool.hpp>

namespace strida::detail::gpu {

struct roi_bins {
  int64_t rois;
  dims<2> bins;
  int32_t* image;     // by roi; -1 if its index is bad, and its bins are then empty
  bin_range* ranges;  // [roi][the rows' bins, then the columns']

  STRIDA_KERNEL bin_range& range(int64_t roi, int axis, int64_t bin) const {
    return ranges[roi * (bins[0] + bins[1]) + axis * bins[0] + bin];
  }
};

template <class Gpu, class Rois>
struct tabulate_bins_body {
  ps_roi_pool_op op;
  Rois rois;
  roi_bins table;
  roi_reporter<Gpu> reporter;

  STRIDA_KERNEL void operator()(int64_t index) const {
    const int64_t roi = index / (table.bins[0] + table.bins[1]);
    const int64_t slot = index % (table.bins[0] + table.bins[1]);
    const int64_t image = reporter.check(rois, roi);
    table.ranges[index] = image < 0              ? bin_range{0, 0}
                          : slot < table.bins[0] ? op.bin(rois, roi, 0, slot)
                                                 : op.bin(rois, roi, 1, slot - table.bins[0]);
    if (slot == 0) table.image[roi] = static_cast<int32_t>(image);
  }
};

template <class Gpu, class Rois>
roi_bins tabulate_bins(context<Gpu>& ctx, const ps_roi_pool_op& op, const Rois& rois) {
  const int64_t count = rois.size() / 5;
  if (std::max(count, op.input[0]) > highest<int32_t>)
    fail(op.name, "rois", "fewer than 2^31 rois and images", std::max(count, op.input[0]));
  const int64_t ranges = count * (op.options.output_size[0] + op.options.output_size[1]);
  const roi_bins table{count, op.options.output_size, ctx.memory.template take<int32_t>(count),
                       ctx.memory.template take<bin_range>(ranges)};
  ctx.for_each_index(ranges,
                     tabulate_bins_body<Gpu, Rois>{op, rois, table, {ctx, op.name, op.input[0]}});
  return table;
}

/// The pixels of output (k, o, i, j).
template <class Index>
struct roi_bin {
  bin_range rows;
  bin_range cols;
  Index image;
  Index channel;

  STRIDA_KERNEL roi_bin(const roi_bins& table, const registers<Index, 4>& at)
      : rows(table.range(at[0], 0, at[2])),
        cols(table.range(at[0], 1, at[3])),
        image(table.image[at[0]]),
        channel((at[1] * static_cast<Index>(table.bins[0]) + at[2]) *
                    static_cast<Index>(table.bins[1]) +
                at[3]) {}

  template <class Visit>
  STRIDA_KERNEL void for_each_pixel(const Visit& visit) const {
    for (Index y = rows.begin; y < rows.end; ++y) {
      for (Index x = cols.begin; x < cols.end; ++x)
        visit(registers<Index, 4>{image, channel, y, x});
    }
  }
};

template <class Real, class Shape, class Input, class Target>
struct pool_bins_body {
  roi_bins table;
  reader<Real, Shape, 4, Input> input;
  writer<Shape, Target> out;

  STRIDA_KERNEL void operator()(const registers<typename Shape::index, 4>& at, int) const {
    const roi_bin<typename Shape::index> bin(table, at);
    Real sum = 0;
    bin.for_each_pixel([&](const auto& pixel) { sum += input(pixel)[0]; });
    out(at, 1, registers<Real, 1>{sum / bin_area<Real>(bin.rows, bin.cols)});
  }
};

template <class Gpu, class Real, class Shape, class Upstream>
struct scatter_bins_body {
  roi_bins table;
  reader<Real, Shape, 4, Upstream> upstream;
  device_array<Shape, 4> sums;

  STRIDA_KERNEL void operator()(const registers<typename Shape::index, 4>& at, int) const {
    const roi_bin<typename Shape::index> bin(table, at);
    const Real share = upstream(at)[0] / bin_area<Real>(bin.rows, bin.cols);
    bin.for_each_pixel(
        [&](const auto& pixel) { Gpu::atomic_add(sums.template address<Real>(pixel), share); });
  }
};

struct roi_masks {
  static constexpr int word_bits = 32;
  int64_t words;
  int64_t lines[2];  // (bin, row) pairs, and (bin, column) pairs
  dims<2> extents;
  std::uint32_t* bits;   // [word][line]
  int32_t* image_words;  // [image][words after the first with a roi of it, and 1 + the last]

  STRIDA_KERNEL std::uint32_t& mask(int64_t word, int64_t line) const {
    return bits[word * (lines[0] + lines[1]) + line];
  }
};

template <class Gpu>
struct mask_rois_body {
  roi_bins table;
  roi_masks masks;

  STRIDA_KERNEL void operator()(int64_t index) const {
    const int64_t word = index / (masks.lines[0] + masks.lines[1]);
    const int64_t line = index % (masks.lines[0] + masks.lines[1]);
    const int axis = line < masks.lines[0] ? 0 : 1;
    const int64_t extent = axis == 0 ? masks.extents[0] : masks.extents[1];
    const int64_t along = line - axis * masks.lines[0];
    std::uint32_t mask = 0;
    for (int64_t bit = 0, roi = word * masks.word_bits; bit < masks.word_bits && roi < table.rois;
         ++bit, ++roi) {
      const bin_range range = table.range(roi, axis, along / extent);
      mask |= (range.begin <= along % extent && along % extent < range.end ? 1U : 0U) << bit;
      if (line != 0 || table.image[roi] < 0) continue;
      Gpu::atomic_max(masks.image_words + 2 * int64_t{table.image[roi]},
                      static_cast<int32_t>(masks.words - word));
      Gpu::atomic_max(masks.image_words + 2 * int64_t{table.image[roi]} + 1,
                      static_cast<int32_t>(word + 1));
    }
    masks.mask(word, line) = mask;
  }
};

/// A thread takes pixel (y, x) of bin position (i, j), for a run of the outputs o, which share
/// masks.
template <class Real, class Shape, class Upstream, class Target>
struct gather_bins_body {
  using index = typename Shape::index;
  roi_bins table;
  roi_masks masks;
  reader<Real, Shape, 4, Upstream> upstream;
  writer<single<Shape>, Target> d_input;

  STRIDA_KERNEL void operator()(const registers<index, 6>& at, int length) const {
    const index n = at[0], i = at[2], j = at[3], y = at[4], x = at[5];
    registers<Real, Shape::width> sum{};
    for (int64_t word = masks.words - masks.image_words[2 * int64_t{n}];
         word < masks.image_words[2 * int64_t{n} + 1]; ++word) {
      std::uint32_t both = masks.mask(word, i * masks.extents[0] + y) &
                           masks.mask(word, masks.lines[0] + j * masks.extents[1] + x);
      for (; both != 0; both &= both - 1) {
        const auto roi = static_cast<index>(word * masks.word_bits + lowest_bit(both));
        if (table.image[roi] != n) continue;
        add_scaled(sum, 1 / bin_area<Real>(table.range(roi, 0, i), table.range(roi, 1, j)),
                   upstream({roi, at[1], i, j}, length));
      }
    }
    STRIDA_UNROLL
    for (int o = 0; o < Shape::width; ++o) {
      const auto channel =
          static_cast<index>(((at[1] + o) * table.bins[0] + i) * table.bins[1] + j);
      if (o < length) d_input({n, channel, y, x}, 1, registers<Real, 1>{sum[o]});
    }
  }

  STRIDA_KERNEL static int lowest_bit(std::uint32_t mask) {
#if defined(__CUDA_ARCH__)
    return __ffs(static_cast<int>(mask)) - 1;
#else
    return __builtin_ctz(mask);
#endif
  }
};

template <class Real, class Gpu, class Upstream, class Target>
void gather_roi_gradient(context<Gpu>& ctx, const roi_bins& table, const dims<4>& shape,
                         const Upstream& upstream, const Target& target) {
  const dims<4> in = target.out.shape();
  const dims<4> step = target.out.strides();
  roi_masks masks{ceil_div(table.rois, roi_masks::word_bits),
                  {shape[2] * in[2], shape[3] * in[3]},
                  {in[2], in[3]},
                  nullptr,
                  ctx.template take_zeros<int32_t>(2 * in[0])};
  const int64_t mask_count = masks.words * (masks.lines[0] + masks.lines[1]);
  masks.bits = ctx.memory.template take<std::uint32_t>(mask_count);
  ctx.for_each_index(mask_count, mask_rois_body<Gpu>{table, masks});
  with_run_shape<8, 1>(fits_narrow(shape, upstream, target), [&]<class Shape>(Shape) {
    for_each_run<Shape>(
        ctx, dims<6>{in[0], shape[1], shape[2], shape[3], in[2], in[3]},
        dims<6>{step[0], step[1] * shape[2] * shape[3], step[1] * shape[3], step[1], step[2],
                step[3]},
        gather_bins_body<Real, Shape, Upstream, Target>{table, masks, upstream, target});
  });
}

template <class Gpu, class Real, class Out, class Epilogue, class Input, class Rois>
void forward(context<Gpu>& ctx, const ps_roi_pool_op& op,
             const destination<Real, Out, Epilogue>& target, Input& input, Rois& rois) {
  const auto image = materialize(ctx, input);
  const roi_bins table = tabulate_bins(ctx, op, materialize(ctx, rois));
  with_run_shape<1, 0>(fits_narrow(image, target), [&]<class Shape>(Shape) {
    for_each_run<Shape>(
        ctx, target.out.shape(), target.out.strides(),
        pool_bins_body<Real, Shape, plain_t<decltype(image)>, plain_t<decltype(target)>>{
            table, image, target});
  });
}

template <class Gpu, class Upstream, class Targets, class Input, class Rois>
void adjoint(context<Gpu>& ctx, const ps_roi_pool_op& op, const dims<4>& shape,
             const Upstream& d_out, const Targets& targets, Input&, Rois& rois) {
  using real = real_t<Input&>;
  const roi_bins table = tabulate_bins(ctx, op, materialize(ctx, rois));
  if (ctx.determinism == determinism::exact)
    return gather_roi_gradient<real>(ctx, table, shape, d_out, item<0>(targets));
  with_atomic_sums<real>(ctx, item<0>(targets), [&](const auto& sums) {
    with_run_shape<1, 0>(fits_narrow(shape, d_out, sums), [&]<class Shape>(Shape) {
      for_each_run<Shape>(ctx, shape, row_major(shape),
                          scatter_bins_body<Gpu, real, Shape, Upstream>{
                              table, d_out, device_array<Shape, 4>(operand_of(sums))});
    });
  });
}

}  // namespace strida::detail::gpu
