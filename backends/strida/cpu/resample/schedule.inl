// Resamples tile by tile, so that the values between the two passes never leave the cache.

template <class R>
class tile_resampler {
 public:
  tile_resampler(const team& crew, const resample_plan& plan, const band_matrix<R>& vertical,
                 const band_matrix<R>& horizontal, const source<R, 4>& in, const sink<R, 4>& out)
      : plan_(plan),
        vertical_(vertical),
        horizontal_(horizontal),
        in_(in),
        out_(out),
        input_(crew.scratch<R>(plan.rows_read * plan.cols_read * plan.channels)),
        between_(crew.scratch<R>(plan.vertical_first ? strip * padded(plan.cols_read * plan.channels)
                                                     : plan.rows_read * padded(plan.cols * plan.channels))),
        output_(crew.scratch<R>(std::max(strip * plan.cols * plan.channels, tile_elements))),
        columns_in_(crew.scratch<R>(strip * plan.cols_read * std::min<int64_t>(plan.channels, lanes<R>))),
        columns_out_(crew.scratch<R>(strip * piece * lanes<R>)) {}

  void run(int worker, const box<4>& part) const {
    const int64_t channels = part.shape[1];
    const auto rows = vertical_.reads(part.origin[2], part.shape[2]);
    const auto cols = horizontal_.reads(part.origin[3], part.shape[3]);
    const auto input = in_.read({part.origin[0], part.origin[1], rows.first, cols.first},
                                interleaved_view(input_[worker], {1, channels, rows.count, cols.count}, channels),
                                1U << 2U);
    const lines<const R> from{input.data(), input.stride(2)};
    const int64_t length = (plan_.vertical_first ? cols.count : part.shape[3]) * channels;
    const lines<R> between{between_[worker], padded(length)};
    if (plan_.vertical_first) {
      emit(worker, part, strip, [&](int64_t row, int64_t count, lines<R> to) {
        filter(vertical_, row, count, from, rows.first, between, length);
        filter_columns(worker, part, {between.data, between.pitch}, count, to);
      });
    } else {
      int64_t filtered = 0;
      emit(worker, part, std::max<int64_t>(tile_elements / length, 1), [&](int64_t row, int64_t count, lines<R> to) {
        const auto needed = vertical_.reads(row, count);
        for (; filtered < needed.first + needed.count - rows.first; filtered += strip) {
          filter_columns(worker, part, {from.data + filtered * from.pitch, from.pitch},
                         std::min(strip, rows.count - filtered),
                         {between.data + filtered * between.pitch, between.pitch});
        }
        filter(vertical_, row, count, {between.data, between.pitch}, rows.first, to, length);
      });
    }
  }

 private:
  static constexpr int64_t strip = resample_plan::strip_rows;
  static constexpr int64_t tile_elements = l1_tile_bytes / sizeof(R);
  static constexpr int64_t piece = 64;  // outputs of a strip that are turned back into rows at once

  /// An odd number of cache lines, so that a column's elements spread over the cache's sets.
  static int64_t padded(int64_t length) {
    constexpr int64_t line = cache_line / sizeof(R);
    return (ceil_div(length, line) | 1) * line;
  }

  /// Calls compute(first row, rows, where to put them) over a tile, and delivers the results.
  template <class Compute>
  void emit(int worker, const box<4>& part, int64_t step, const Compute& compute) const {
    const int64_t channels = part.shape[1];
    const bool direct = out_.takes_direct_stores() && out_.strides[3] == channels && (channels == 1 || out_.strides[1] == 1);
    for (int64_t done = 0; done < part.shape[2]; done += step) {
      const dims<4> origin{part.origin[0], part.origin[1], part.origin[2] + done, part.origin[3]};
      const dims<4> shape{1, channels, std::min(step, part.shape[2] - done), part.shape[3]};
      compute(origin[2], shape[2], direct ? lines<R>{out_.at(origin), out_.strides[2]} : lines<R>{output_[worker], shape[3] * channels});
      if (!direct) out_.write(origin, interleaved_view(output_[worker], shape, channels));
    }
  }

  /// The horizontal pass over at most a strip of rows.
  void filter_columns(int worker, const box<4>& part, lines<const R> from, int64_t rows, lines<R> to) const {
    const int64_t channels = part.shape[1];
    const int64_t first = part.origin[3];
    const auto cols = horizontal_.reads(first, part.shape[3]);
    if (channels >= lanes<R>) {
      for (int64_t row = 0; row < rows; ++row) {
        filter(horizontal_, first, part.shape[3], {from.data + row * from.pitch, channels}, cols.first,
               {to.data + row * to.pitch, channels}, channels);
      }
      return;
    }
    // Too few channels to fill a vector: transpose the strip, so that lanes run down its rows.
    const int64_t length = rows * channels;
    transpose(columns_in_[worker], rows, from.data, from.pitch, cols.count * channels, rows);
    for (int64_t done = 0; done < part.shape[3]; done += piece) {
      const int64_t count = std::min(piece, part.shape[3] - done);
      filter(horizontal_, first + done, count, {columns_in_[worker], length}, cols.first,
             {columns_out_[worker], length}, length);
      transpose(to.data + done * channels, to.pitch, columns_out_[worker], rows, rows, count * channels);
    }
  }

  static void transpose(R* to, int64_t to_pitch, const R* from, int64_t from_pitch, int64_t rows, int64_t cols) {
    block_copy<unsigned_of<sizeof(R)>>::run({reinterpret_cast<std::byte*>(to), to_pitch, 1},
                                            {reinterpret_cast<std::byte*>(const_cast<R*>(from)), 1, from_pitch},
                                            rows, cols, false);
  }

  const resample_plan& plan_;
  const band_matrix<R>& vertical_;
  const band_matrix<R>& horizontal_;
  const source<R, 4>& in_;
  const sink<R, 4>& out_;
  per_worker<R> input_;
  per_worker<R> between_;
  per_worker<R> output_;
  per_worker<R> columns_in_;
  per_worker<R> columns_out_;
};

template <class R>
void resample(context& ctx, const band_matrix<R>& vertical, const band_matrix<R>& horizontal,
              const source<R, 4>& in, const sink<R, 4>& out) {
  const resample_plan plan(vertical, horizontal, in, out);
  const tiling<4> tiles(out.shape, {1, plan.channels, plan.rows, plan.cols});
  const int64_t per_task = ceil_div(l1_tile_bytes, product(tiles.tile()));
  const team crew(ctx, ceil_div(tiles.count(), per_task), 2 * (product(out.shape) + product(in.shape)));
  const tile_resampler<R> resampler(crew, plan, vertical, horizontal, in, out);
  crew.run([&](int worker, int64_t task) {
    for (int64_t i = task * per_task; i < std::min((task + 1) * per_task, tiles.count()); ++i) {
      resampler.run(worker, tiles[i]);
    }
  });
}

/// A resampling that changes nothing.
template <class R>
void copy_tiles(context& ctx, const source<R, 4>& in, const sink<R, 4>& out) {
  const bool interleaved = channels_last(out.shape, out.strides);
  const auto arrange = [&](const dims<4>& d) { return interleaved ? dims<4>{d[0], d[2], d[3], d[1]} : d; };
  const auto restore = [&](const dims<4>& d) { return interleaved ? dims<4>{d[0], d[3], d[1], d[2]} : d; };
  const auto tiles = tiling<4>::of_size(arrange(out.shape), 4 * l1_tile_bytes / sizeof(R));
  const team crew(ctx, tiles.count(), product(out.shape));
  const auto scratch = crew.scratch<R>(product(tiles.tile()));
  crew.run([&](int worker, int64_t task) {
    const box<4> part = tiles[task];
    const view<R, 4> tile({}, scratch[worker], restore(part.shape), restore(row_major(part.shape)));
    out.write(restore(part.origin), in.read(restore(part.origin), tile, ~0U));
  });
}
