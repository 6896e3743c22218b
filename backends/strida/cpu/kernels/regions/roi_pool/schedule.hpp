#pragma once

// A task owns a block of channels of one image, and takes that image's rois in order. It packs each
// pixel's channels together, unless the rois read too little of the image to repay that.

#include <algorithm>
#include <span>
#include <strida/cpu/kernels/regions/roi_pool/interface.hpp>
#include <strida/cpu/primitives/rois_by_image.hpp>
#include <strida/cpu/primitives/rows.hpp>
#include <strida/cpu/simd/simd.hpp>

namespace strida::detail::STRIDA_CPU {

/// Some of a roi's bins. Their results lie `pitch` apart.
struct bin_tile {
  std::span<const bin_range> rows;
  std::span<const bin_range> cols;
  int64_t pitch;
};

}  // namespace strida::detail::STRIDA_CPU

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/regions/roi_pool/maxima.inl"
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

template <class R>
class roi_pool_tasks {
 public:
  static constexpr int64_t most_bins = 256;

  roi_pool_tasks(context& ctx, const roi_pool_op<R>& op, const view<const R, 2>& rois,
                 const view<const R, 4>& image)
      : op_(op),
        image_(image),
        order_(ctx, op.name, rois, op.input[0]),
        bins_(op.options.output_size),
        ranges_(ctx.memory.take<bin_range>(order_.count * (bins_[0] + bins_[1]))) {
    double read = 0;  // pixels, in one channel
    bin_range* next = ranges_;
    for (int64_t roi = 0; roi < order_.count; ++roi) {
      double sides[2] = {};
      for (int axis = 0; axis < 2; ++axis) {
        for (int64_t i = 0; i < bins_[axis]; ++i)
          sides[axis] += (*next++ = op.bin(rois, roi, axis, i)).size();
      }
      read += sides[0] * sides[1];
    }
    const int64_t channels = op.input[1];
    const int64_t plane = op.input[2] * op.input[3];
    is_packed_ = image.stride(1) == 1 && channels % unit == 0;
    packs_ = !is_packed_ && channels > 2 && 2 * read > static_cast<double>(op.input[0] * plane);
    const int64_t most =
        packs_ && plane * 4 * unit * int64_t{sizeof(R)} > most_block_bytes ? 2 * unit : 4 * unit;
    pitch_ = std::min(round_up(ceil_div(channels, ceil_div(ctx.threads, op.input[0])), unit), most);
    work_ = static_cast<int64_t>(std::min(read, 1e9)) * channels;
  }

  tiling<4> blocks() const { return {op_.input, {1, pitch_, op_.input[2], op_.input[3]}}; }
  int64_t work() const { return work_; }
  int64_t pitch() const { return pitch_; }
  int64_t packed_size() const { return packs_ ? op_.input[2] * op_.input[3] * pitch_ : 0; }

  /// Calls use(box of the result) for each tile of a block's rois, once it has written that tile's
  /// `values`, or with `Places` its `winners`, with the channels innermost.
  template <bool Places, class Use>
  void for_each_tile(const context& ctx, const box<4>& block, R* packed, R* values,
                     int32_t* winners, const Use& use) const {
    const int64_t n = block.origin[0];
    const int64_t channels = block.shape[1];
    if (order_.begin[n] == order_.begin[n + 1]) return;
    view<const R, 4> source =
        image_.slice(0, n, n + 1).slice(1, block.origin[1], block.origin[1] + channels);
    if (packs_) {
      if (channels % unit != 0) std::fill_n(packed, packed_size(), R{});
      const auto copy = interleaved_view(packed, block.shape, pitch_);
      make_source<R>(ctx, source, block.shape).fill({}, copy);
      source = copy;
    }
    const auto pool =
        kernel_for(ctx, baseline::pool_channels<Places, R>, avx2::pool_channels<Places, R>);
    const auto tiles = tiling<2>::of_size(bins_, most_bins);
    for (int64_t slot = order_.begin[n]; slot < order_.begin[n + 1]; ++slot) {
      const int64_t roi = order_.roi[slot];
      const bin_range* const own = ranges_ + roi * (bins_[0] + bins_[1]);
      for (int64_t index = 0; index < tiles.count(); ++index) {
        const auto [at, size] = tiles[index];
        const bin_tile bins{{own + at[0], own + at[0] + size[0]},
                            {own + bins_[0] + at[1], own + bins_[0] + at[1] + size[1]},
                            pitch_};
        packs_ || is_packed_
            ? pool(source.select(0, 0).select(0, 0), channels, bins, values, winners)
            : pool_planes<Places>(source, bins, values, winners);
        use(box<4>{{roi, block.origin[1], at[0], at[1]}, {1, channels, size[0], size[1]}});
      }
    }
  }

 private:
  static constexpr int64_t unit = 32 / sizeof(R);  // the widest vector that the kernels take
  static constexpr int64_t most_block_bytes = 4 << 20;

  template <bool Places>
  void pool_planes(const view<const R, 4> source, const bin_tile& bins, R* values,
                   int32_t* winners) const {
    const roi_pool_op<R> op = op_;
    for (int64_t c = 0; c < source.extent(1); ++c) {
      for (int64_t at = c; const bin_range rows : bins.rows) {
        for (const bin_range cols : bins.cols) {
          const auto best = op.find_winner(source, 0, c, rows, cols);
          Places ? void(winners[at] = best.pixel) : void(values[at] = best.value);
          at += bins.pitch;
        }
      }
    }
  }

  const roi_pool_op<R>& op_;
  view<const R, 4> image_;
  rois_by_image order_;
  dims<2> bins_;
  bin_range* ranges_;  // each roi's rows, and then its columns
  bool is_packed_;
  bool packs_;
  int64_t pitch_;
  int64_t work_;
};

template <class R>
void roi_pool_kernels<R>::forward(context& ctx, const roi_pool_op<R>& op,
                                  const view<const R, 2>& rois, const view<const R, 4>& image,
                                  const sink<R, 4>& out) {
  const workspace::scope scope(ctx.memory);
  check_roi_images(op.name, rois, op.input[0]);
  const roi_pool_tasks<R> tasks(ctx, op, rois, image);
  const tiling<4> blocks = tasks.blocks();
  const team crew(ctx, blocks.count(), tasks.work() + product(out.shape));
  const auto packed = crew.scratch<R>(tasks.packed_size());
  const auto tiles = crew.scratch<R>(tasks.most_bins * tasks.pitch());
  const auto unused = crew.scratch<int32_t>(tasks.pitch());
  crew.run([&](int worker, int64_t task) {
    tasks.template for_each_tile<false>(
        ctx, blocks[task], packed[worker], tiles[worker], unused[worker], [&](const box<4>& part) {
          out.write(part.origin, interleaved_view(tiles[worker], part.shape, tasks.pitch()));
        });
  });
}

template <class R>
void roi_pool_kernels<R>::backward(context& ctx, const roi_pool_op<R>& op,
                                   const view<const R, 2>& rois, const view<const R, 4>& image,
                                   const source<R, 4>& upstream, const sink<R, 4>& d_image) {
  const workspace::scope scope(ctx.memory);
  check_roi_images(op.name, rois, op.input[0]);
  const roi_pool_tasks<R> tasks(ctx, op, rois, image);
  const tiling<4> blocks = tasks.blocks();
  const int64_t plane = op.input[2] * op.input[3];
  const bool in_place = sums_in_place(d_image);
  const team crew(ctx, blocks.count(), tasks.work() + product(upstream.shape) + product(op.input));
  const auto packed = crew.scratch<R>(tasks.packed_size());
  const auto scratch = crew.scratch<R>(in_place ? 0 : product(blocks.tile()));
  const auto tiles = crew.scratch<R>(tasks.most_bins * tasks.pitch());
  const auto places = crew.scratch<int32_t>(tasks.most_bins * tasks.pitch());
  crew.run([&](int worker, int64_t task) {
    const box<4> block = blocks[task];
    const pitched<R> sums = in_place ? pitched<R>{d_image.at(block.origin), d_image.strides[1]}
                                     : pitched<R>{scratch[worker], plane};
    for (int64_t c = 0; c < block.shape[1]; ++c) std::fill_n(sums[c], plane, R{});
    const int32_t* const winners = places[worker];
    tasks.template for_each_tile<true>(
        ctx, block, packed[worker], tiles[worker], places[worker],
        [&, sums, pitch = tasks.pitch()](const box<4>& part) {
          const R* terms = upstream.read(part.origin, dense_view(tiles[worker], part.shape)).data();
          for (int64_t c = 0, bins = part.shape[2] * part.shape[3]; c < part.shape[1]; ++c) {
            for (int64_t bin = 0; bin < bins; ++bin, ++terms) {
              if (const int32_t pixel = winners[bin * pitch + c]; pixel >= 0)
                sums[c][pixel] += *terms;
            }
          }
        });
    if (!in_place) d_image.write(block.origin, dense_view(sums.data, block.shape));
  });
}

}  // namespace strida::detail::STRIDA_CPU
