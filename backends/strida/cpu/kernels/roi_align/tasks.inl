// A task owns a block of channels of one group of one image, and sweeps down that image's rois with
// a ring of its rows held as cells.

template <class R>
class roi_tasks {
 public:
  roi_tasks(context& ctx, const roi_align_op<R>& op, const view<const R, 2>& rois)
      : op_(op),
        order_(ctx, op.name, rois, op.input[0]),
        frames_(frames_of(ctx, rois)),
        shape_{op.input[0], op.input[1] / op.groups(), op.groups(), op.input[2], op.input[3]},
        sweep_(ctx, order_, frames_, op.options.output_size, shape_),
        pitch_(choose_pitch(ctx.threads)),
        tasks_(shape_, {1, pitch_, 1, shape_[3], shape_[4]}) {
    for (int64_t k = 0; k < order_.count; ++k) {
      taps_ += 4.0 * frames_[k].samples[0] * frames_[k].samples[1] *
               static_cast<double>(product(op.options.output_size));
    }
  }

  [[gnu::noinline]] void pool(context& ctx, const source<R, 5>& in, const sink<R, 4>& out) const {
    // A tap read from separate planes costs about as much as packing two pixels.
    const bool has_cells = in.memory != nullptr && in.strides[1] == 1 && shape_[1] % lanes<R> == 0;
    const bool packs =
        !has_cells &&
        (in.memory == nullptr ||
         2 * taps_ > static_cast<double>(shape_[0] * shape_[2] * shape_[3] * shape_[4]));
    const team crew(ctx, tasks_.count(), work());
    const auto cells = crew.scratch<R>(packs ? block_size() : 0);
    const auto tiles = crew.scratch<R>(tile_bins * pitch_);
    crew.run([&](int worker, int64_t task) {
      const box<5> job = tasks_[task];
      if (order_.begin[job.origin[0]] == order_.begin[job.origin[0] + 1]) return;
      if (packs && job.shape[1] % lanes<R> != 0) std::fill_n(cells[worker], block_size(), R{});
      // Cells are read in whole vectors, so the input cannot stand in for padded ones.
      const view<R, 5> ring = as_cells(cells[worker], job);
      const view<const R, 5> block = packs ? ring : in.read(job.origin, ring, ~0U);
      const int64_t row_mask = packs ? sweep_.ring_mask() : -1;
      const auto gather = [&](const cell_taps<R>& taps, R* sums) {
        packs || has_cells ? gather_cells(block.data(), taps, job.shape[1], sums)
                           : gather_planes(block.data(), block.stride(1), taps, job.shape[1], sums);
      };
      const auto pool_tile = [&](const dims<4>& origin, const view<R, 4>& tile) {
        std::fill_n(tile.data(), tile.extent(0) * tile.stride(0), R{});
        for_each_bin(origin, tile, block.strides(), row_mask, gather);
        out.write(origin, tile);
      };
      int64_t packed = 0;
      sweep_.for_each_step(job.origin[0], [&](int64_t first, int64_t end, row_range rows) {
        if (packs) {
          for_each_piece(job, ring, {std::max(packed, rows.top), rows.bottom},
                         [&](const dims<5>& at, const view<R, 5>& piece) { in.fill(at, piece); });
          packed = std::max(packed, rows.bottom);
        }
        for_each_tile(job, first, end, tiles[worker], pool_tile);
      });
    });
  }

  [[gnu::noinline]] void spread(context& ctx, const source<R, 4>& upstream,
                                const sink<R, 5>& d_input) const {
    const team crew(ctx, tasks_.count(), work() + product(shape_));
    const auto cells = crew.scratch<R>(block_size());
    const auto tiles = crew.scratch<R>(tile_bins * pitch_);
    crew.run([&](int worker, int64_t task) {
      const box<5> job = tasks_[task];
      const view<R, 5> ring = as_cells(cells[worker], job);
      std::fill_n(ring.data(), block_size(), R{});
      std::fill_n(tiles[worker], tile_bins * pitch_, R{});
      const auto scatter = [&](const cell_taps<R>& taps, const R* values) {
        scatter_cells(ring.data(), taps, job.shape[1], values);
      };
      const auto spread_tile = [&](const dims<4>& origin, const view<R, 4>& tile) {
        upstream.fill(origin, tile);
        for_each_bin(origin, tile, ring.strides(), sweep_.ring_mask(), scatter);
      };
      const auto deliver = [&](const dims<5>& at, const view<R, 5>& piece) {
        d_input.write(at, piece);
        const bool reused = at[3] + sweep_.ring_rows() < shape_[3];
        if (reused) std::fill_n(piece.data(), piece.extent(3) * piece.stride(3), R{});
      };
      int64_t delivered = 0;
      sweep_.for_each_step(job.origin[0], [&](int64_t first, int64_t end, row_range rows) {
        for_each_piece(job, ring, {std::exchange(delivered, rows.top), rows.top}, deliver);
        for_each_tile(job, first, end, tiles[worker], spread_tile);
      });
      for_each_piece(job, ring, {delivered, shape_[3]}, deliver);
    });
  }

 private:
  static constexpr int64_t tile_bins = 128;

  roi_frame<R>* frames_of(context& ctx, const view<const R, 2>& rois) const {
    auto* const frames = ctx.memory.take<roi_frame<R>>(order_.count);
    for (int64_t k = 0; k < order_.count; ++k) frames[k] = op_.frame(rois, k);
    return frames;
  }

  /// Channels never mix, so the results do not depend on this.
  int64_t choose_pitch(int threads) const {
    constexpr int64_t most_block_bytes = 8 << 20;
    const int64_t fitting =
        most_block_bytes / int64_t{sizeof(R)} / (sweep_.ring_rows() * shape_[4]);
    const int64_t blocks =
        std::max(ceil_div(threads, shape_[0] * shape_[2]),
                 ceil_div(shape_[1], std::clamp<int64_t>(fitting / 16 * 16, 16, 64)));
    return round_up(ceil_div(shape_[1], blocks), lanes<R>);
  }

  int64_t block_size() const { return sweep_.ring_rows() * shape_[4] * pitch_; }
  int64_t work() const {
    return static_cast<int64_t>(std::min(taps_ * static_cast<double>(shape_[1]), 1e15));
  }

  view<R, 5> as_cells(R* data, const box<5>& job) const {
    return {{}, data, job.shape, {0, 1, 0, shape_[4] * pitch_, pitch_}};
  }

  /// Calls visit(origin, cells) for the parts of the ring that hold `rows` of a task's box.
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
      const auto tiles = tiling<3>::of_size({count, bins[0], bins[1]}, tile_bins);
      for (int64_t index = 0; index < tiles.count(); ++index) {
        const auto [at, size] =
            tiles[index].moved_by({roi, job.origin[2] / all[1], job.origin[2] % all[1]});
        visit(dims<4>{at[0], job.origin[1], at[1], at[2]},
              interleaved_view(scratch, {size[0], job.shape[1], size[1], size[2]}, pitch_));
      }
    });
  }

  /// Calls use(taps, the bin's cell in the tile) for each batch of each bin's taps.
  template <class Use>
  STRIDA_INLINE void for_each_bin(const dims<4>& origin, const view<R, 4>& tile,
                                  const dims<5>& strides, int64_t row_mask, const Use& use) const {
    const int64_t down = strides[3];
    const int64_t across = strides[4];
    R* cell = tile.data();
    for (int64_t k = 0; k < tile.extent(0); ++k) {
      const roi_frame<R> frame = frames_[origin[0] + k];
      for (int64_t i = origin[2]; i < origin[2] + tile.extent(2); ++i) {
        for (int64_t j = origin[3]; j < origin[3] + tile.extent(3); ++j, cell += pitch_) {
          for_each_batch<R>(
              [&](const auto& add) STRIDA_INLINE_LAMBDA {
                op_.for_each_tap(frame, i, j, [&](int64_t y, int64_t x, R weight) {
                  add((y & row_mask) * down + x * across, weight);
                });
              },
              [&](const cell_taps<R>& taps) { use(taps, cell); });
        }
      }
    }
  }

  const roi_align_op<R>& op_;
  rois_by_image order_;
  roi_frame<R>* frames_;
  dims<5> shape_;
  roi_sweep sweep_;
  int64_t pitch_;
  tiling<5> tasks_;
  double taps_ = 0;
};

template <class R>
void pool_aligned(context& ctx, const roi_align_op<R>& op, const view<const R, 2>& rois,
                  const source<R, 5>& in, const sink<R, 4>& out) {
  roi_tasks<R>(ctx, op, rois).pool(ctx, in, out);
}

template <class R>
void spread_aligned(context& ctx, const roi_align_op<R>& op, const view<const R, 2>& rois,
                    const source<R, 4>& upstream, const sink<R, 5>& d_input) {
  roi_tasks<R>(ctx, op, rois).spread(ctx, upstream, d_input);
}
