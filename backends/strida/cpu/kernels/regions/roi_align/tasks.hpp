#pragma once

// A task owns a block of channels of one group of one image, and sweeps down that image's rois with
// a ring of its rows held as packed pixels. Where those would be mostly padding, or would be read
// too seldom to repay making them, it works on the planes instead.

#include <algorithm>
#include <strida/cpu/kernels/regions/roi_align/bins.hpp>
#include <strida/cpu/kernels/regions/roi_align/interface.hpp>
#include <strida/cpu/kernels/regions/roi_align/sweep.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R>
class roi_tasks {
 public:
  roi_tasks(context& ctx, const roi_align_op<R>& op, const view<const R, 2>& rois)
      : op_(op),
        order_(ctx, op.name, rois, op.input[0]),
        frames_(frames_of(ctx, rois)),
        shape_{op.input[0], op.input[1] / op.groups(), op.groups(), op.input[2], op.input[3]},
        sweep_(ctx, order_, frames_, op.options.output_size, shape_),
        lanes_(kernel_for(ctx, baseline::lanes<R>, avx2::lanes<R>)) {
    for (int64_t k = 0; k < order_.count; ++k) {
      taps_ += taps_along(frames_[k], 0) * taps_along(frames_[k], 1);
      most_samples_ =
          std::max<int64_t>({most_samples_, frames_[k].samples[0], frames_[k].samples[1]});
    }
  }

  void forward(context& ctx, const source<R, 5>& in, const sink<R, 4>& out, int moved_axis) {
    const bool is_packed = in.memory != nullptr && in.strides[1] == 1 && shape_[1] % lanes_ == 0;
    const bool packs = !is_packed && (in.memory == nullptr || (pads_well() && repays_packing(2)));
    const bool by_vectors = is_packed || (packs && pads_well());
    pitch_ = pads_well() || is_packed ? choose_pitch(ctx.threads) : packs ? 1 : shape_[1];
    const auto gather = kernel_for(fitted(ctx), baseline::separable_gather<R>,
                                   avx2::separable_gather<R>, avx512::separable_gather<R>);
    const tiling<5> tasks(shape_, {1, pitch_, 1, shape_[3], shape_[4]});
    // With no ring to fill, threads can share an image's rois.
    const int64_t parts =
        packs ? 1 : ceil_div(ctx.threads > 1 ? 4 * ctx.threads : 1, tasks.count());
    const team crew(ctx, tasks.count() * parts, work());
    const auto rings = crew.scratch<R>(packs ? block_size() : 0);
    const auto tiles = crew.scratch<R>(bin_lister<R>::most_bins * pitch_);
    const auto lists = crew.scratch<weighted_tap<R>>(bin_lister<R>::room_for(op_, most_samples_));
    crew.run([&](int worker, int64_t task) {
      const box<5> job = tasks[task / parts];
      const int64_t begin = order_.begin[job.origin[0]];
      const int64_t rois = order_.begin[job.origin[0] + 1] - begin;
      if (rois == 0) return;
      if (packs && by_vectors && job.shape[1] % lanes_ != 0)
        std::fill_n(rings[worker], block_size(), R{});
      // Pixels are read in whole vectors, so the input cannot stand in for padded ones.
      const view<R, 5> ring = as_pixels(rings[worker], job);
      const view<const R, 5> block = packs ? ring : in.read(job.origin, ring, ~0U);
      // Taps come in no order, so small planes that they will mostly cover are fetched whole.
      const int64_t plane_bytes = shape_[3] * shape_[4] * int64_t{sizeof(R)};
      if (!packs && block.stride(4) == 1 && block.stride(3) == shape_[4] &&
          job.shape[1] * plane_bytes <= l2_tile_bytes && repays_packing(64)) {
        for (int64_t channel = 0; channel < job.shape[1]; ++channel)
          baseline::prefetch_bytes<2>(&block(0, channel, 0, 0, 0), plane_bytes);
      }
      const bin_lister<R> bins(op_,
                               {block.stride(3), block.stride(4), packs ? sweep_.ring_mask() : -1},
                               lists[worker], moved_axis);
      const auto pool_tile = [&](const dims<4>& origin, const view<R, 4>& tile) {
        std::fill_n(tile.data(), tile.extent(0) * tile.stride(0), R{});
        bins.for_each_row(frames_, origin, tile, [&](const separable_taps<R>& sums, R* first) {
          by_vectors ? gather(block.data(), sums, first)
                     : gather_planes(block.data(), block.stride(1), sums, first);
        });
        out.write(origin, tile);
      };
      int64_t packed = 0;
      const auto step = [&](int64_t first, int64_t end, row_range rows) {
        for_each_piece(job, ring, {std::max(packed, rows.top), rows.bottom},
                       [&](const dims<5>& at, const view<R, 5>& piece) { in.fill(at, piece); });
        packed = std::max(packed, rows.bottom);
        for_each_tile(job, first, end, tiles[worker], pool_tile);
      };
      if (packs) return sweep_.for_each_step(job.origin[0], step);
      step(begin + task % parts * rois / parts, begin + (task % parts + 1) * rois / parts, {0, 0});
    });
  }

  void backward(context& ctx, const source<R, 4>& upstream, const sink<R, 5>& d_input) {
    // Each plane then lists the taps for itself.
    const bool in_place = sums_in_place(d_input) && !(pads_well() && repays_packing(12));
    const bool by_vectors = pads_well() && !in_place;
    pitch_ = by_vectors ? choose_pitch(ctx.threads) : 1;
    const auto scatter = by_vectors
                             ? kernel_for(fitted(ctx), baseline::separable_scatter<R>,
                                          avx2::separable_scatter<R>, avx512::separable_scatter<R>)
                             : scatter_to_plane<R>;
    const tiling<5> tasks(shape_, {1, pitch_, 1, shape_[3], shape_[4]});
    const int64_t plane = shape_[3] * shape_[4];
    const bool zeroed = in_place && tasks.count() < ctx.threads;
    for (int64_t task = 0; zeroed && task < tasks.count(); ++task) {
      R* const sums = d_input.at(tasks[task].origin);
      for_each_range(ctx, plane, 1 << 16, 1,
                     [&](int64_t begin, int64_t end) { std::fill(sums + begin, sums + end, R{}); });
    }
    const team crew(ctx, tasks.count(), work() + product(shape_));
    const auto rings = crew.scratch<R>(in_place ? 0 : block_size());
    const auto tiles = crew.scratch<R>(bin_lister<R>::most_bins * pitch_);
    const auto lists = crew.scratch<weighted_tap<R>>(bin_lister<R>::room_for(op_, most_samples_));
    crew.run([&](int worker, int64_t task) {
      const box<5> job = tasks[task];
      const view<R, 5> ring = as_pixels(in_place ? d_input.at(job.origin) : rings[worker], job);
      if (!zeroed) std::fill_n(ring.data(), in_place ? plane : block_size(), R{});
      if (job.shape[1] < pitch_) std::fill_n(tiles[worker], bin_lister<R>::most_bins * pitch_, R{});
      const bin_lister<R> bins(
          op_, {ring.stride(3), ring.stride(4), in_place ? -1 : sweep_.ring_mask()}, lists[worker]);
      const auto scatter_tile = [&](const dims<4>& origin, const view<R, 4>& tile) {
        upstream.fill(origin, tile);
        bins.for_each_row(frames_, origin, tile,
                          [&](const separable_taps<R>& sums, const R* first) {
                            scatter(ring.data(), sums, first);
                          });
      };
      const auto deliver = [&](const dims<5>& at, const view<R, 5>& piece) {
        d_input.write(at, piece);
        const bool reused = at[3] + sweep_.ring_rows() < shape_[3];
        if (reused) std::fill_n(piece.data(), piece.extent(3) * piece.stride(3), R{});
      };
      int64_t delivered = 0;
      sweep_.for_each_step(job.origin[0], [&](int64_t first, int64_t end, row_range rows) {
        if (!in_place)
          for_each_piece(job, ring, {std::exchange(delivered, rows.top), rows.top}, deliver);
        for_each_tile(job, first, end, tiles[worker], scatter_tile);
      });
      if (!in_place) for_each_piece(job, ring, {delivered, shape_[3]}, deliver);
    });
  }

  /// If a tap in separate planes costs as much as packing `pixels` pixels.
  bool repays_packing(double pixels) const {
    return pixels * taps_ > static_cast<double>(shape_[0] * shape_[2] * shape_[3] * shape_[4]);
  }

 private:
  static constexpr int64_t most_block_bytes = 8 << 20;

  roi_frame<R>* frames_of(context& ctx, const view<const R, 2>& rois) const {
    auto* const frames = ctx.memory.take<roi_frame<R>>(order_.count);
    for_each_range(ctx, order_.count, 1024, 16, [&](int64_t begin, int64_t end) {
      for (int64_t k = begin; k < end; ++k) frames[k] = op_.frame(rois, k);
    });
    return frames;
  }

  /// About how many taps a roi has along an axis.
  double taps_along(const roi_frame<R>& frame, int axis) const {
    const auto bins = static_cast<double>(op_.options.output_size[axis]);
    const double samples = frame.samples[axis];
    const double in_bin = op_.kind == roi_kind::rotated || op_.options.sampling_ratio > 0
                              ? 2 * samples
                              : samples + 1.5;
    return std::min(bins * in_bin, 2 * (bins + static_cast<double>(shape_[3 + axis])));
  }

  /// Whether padding the channels to whole vectors wastes little time, and little memory.
  bool pads_well() const {
    return shape_[1] >= lanes_ ||
           (shape_[1] >= 3 &&
            sweep_.ring_rows() * shape_[4] * lanes_ * int64_t{sizeof(R)} <= most_block_bytes / 8);
  }

  /// Channels never mix, so the results do not depend on this.
  int64_t choose_pitch(int threads) const {
    const int64_t fitting =
        most_block_bytes / int64_t{sizeof(R)} / (sweep_.ring_rows() * shape_[4]);
    const int64_t blocks =
        std::max(ceil_div(threads, shape_[0] * shape_[2]),
                 ceil_div(shape_[1], std::clamp<int64_t>(fitting / 16 * 16, 16, 64)));
    // `gather_planes` takes four channels at a time.
    return round_up(ceil_div(shape_[1], blocks), std::max<int64_t>(lanes_, 4));
  }

  /// AVX-512 gives the bits of AVX2, and serves where every block is a whole number of its vectors.
  context fitted(const context& ctx) const {
    return pitch_ % (2 * lanes_) == 0 && shape_[1] % (2 * lanes_) == 0
               ? ctx
               : ctx.at_most(cpu::instruction_set::avx2);
  }

  int64_t block_size() const { return sweep_.ring_rows() * shape_[4] * pitch_; }
  int64_t work() const {
    return static_cast<int64_t>(std::min(taps_ * static_cast<double>(shape_[1]), 1e15));
  }

  view<R, 5> as_pixels(R* data, const box<5>& job) const {
    return {{}, data, job.shape, {0, 1, 0, shape_[4] * pitch_, pitch_}};
  }

  /// Calls visit(origin, pixels) for the parts of the ring that hold `rows` of a task's box.
  template <class Visit>
  void for_each_piece(const box<5>& job, const view<R, 5>& ring, row_range rows,
                      const Visit& visit) const {
    sweep_.for_each_piece(rows, [&](int64_t top, int64_t count) {
      const int64_t held = top & sweep_.ring_mask();
      visit(job.moved_by({0, 0, 0, top, 0}).origin, ring.slice(3, held, held + count));
    });
  }

  /// Calls visit(origin, tile) for a task's boxes of the pooled array in the slots [first, end).
  template <class Visit>
  void for_each_tile(const box<5>& job, int64_t first, int64_t end, R* scratch,
                     const Visit& visit) const {
    const dims<2> all = op_.options.output_size;
    const dims<2> bins = shape_[2] > 1 ? dims<2>{1, 1} : all;
    order_.for_each_run(first, end, [&](int64_t roi, int64_t count) {
      const auto tiles = tiling<3>::of_size({count, bins[0], bins[1]}, bin_lister<R>::most_bins);
      for (int64_t index = 0; index < tiles.count(); ++index) {
        const auto [at, size] =
            tiles[index].moved_by({roi, job.origin[2] / all[1], job.origin[2] % all[1]});
        visit(dims<4>{at[0], job.origin[1], at[1], at[2]},
              interleaved_view(scratch, {size[0], job.shape[1], size[1], size[2]}, pitch_));
      }
    });
  }

  const roi_align_op<R>& op_;
  rois_by_image order_;
  roi_frame<R>* frames_;
  dims<5> shape_;
  roi_sweep sweep_;
  int64_t lanes_;  // that pixels are padded to
  int64_t pitch_ = 1;
  int64_t most_samples_ = 0;
  double taps_ = 0;
};

}  // namespace strida::detail::STRIDA_CPU
