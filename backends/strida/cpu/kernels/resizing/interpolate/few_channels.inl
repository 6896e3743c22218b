// Bilinear shrinking of pixels that fit in a granule. Each output reads its four pixels where they
// lie, so the columns without weight are never loaded, and nothing is stored between the passes.

template <class R>
class pixel_shrinker {
 public:
  static void run(context& ctx, const band_matrix<R>& vertical, const band_matrix<R>& horizontal,
                  const source<R, 4>& in, const sink<R, 4>& out) {
    const int64_t channels = in.shape[1], cols = horizontal.outputs;
    auto* const across = ctx.memory.take<tap_pair>(cols);
    int64_t whole = 0;  // the outputs whose granules lie within both rows
    for (int64_t x = 0; x < cols; ++x) {
      across[x] = pair_of(horizontal.rows[x], channels);
      whole += across[x].offset[1] + granule_lanes<R> <= in.shape[3] * channels &&
               x * channels + granule_lanes<R> <= cols * channels;
    }
    const tiling<2> tasks({out.shape[0], out.shape[2]}, {1, 8});
    const team crew(ctx, tasks.count(), 4 * product(out.shape));
    const auto scratch = crew.scratch<R>(cols * channels);
    crew.run([&](int worker, int64_t task) {
      const auto [at, size] = tasks[task];
      const auto row = interleaved_view(scratch[worker], {1, channels, 1, cols}, channels);
      const bool in_place = !out.stream && out.holds(row);
      const auto rows_of = [&](int64_t y) {
        return pair_of(vertical.rows[std::min(y, vertical.outputs - 1)], in.strides[2]);
      };
      for (int64_t y = at[1]; y < at[1] + size[1]; ++y) {
        const line job{in.memory + at[0] * in.strides[0], rows_of(y), rows_of(y + 1), channels,
                       in_place ? out.at({at[0], 0, y, 0}) : row.data()};
        blend<true>(job, across, 0, whole);
        blend<false>(job, across, whole, cols);
        if (!in_place) out.write({at[0], 0, y, 0}, row);
      }
    });
  }

 private:
  struct tap_pair {
    int64_t offset[2];
    R weight[2];
  };

  struct line {
    const R* image;
    tap_pair down;
    tap_pair next;
    int64_t channels;
    R* to;
  };

  /// A lone tap counts as two halves, since a weight of 0 would turn infinity into NaN.
  static tap_pair pair_of(const typename band_matrix<R>::row& row, int64_t step) {
    const int64_t last = row.count - 1;
    const R share = last == 0 ? 0.5 : 1;
    return {{row.first * step, (row.first + last) * step},
            {share * row.weight[0], share * row.weight[last]}};
  }

  template <bool Whole>
  STRIDA_INLINE static void blend(const line job, const tap_pair* across, int64_t first,
                                  int64_t end) {
    using V = granule<R>;
    const V upper = splat<V>(job.down.weight[0]), lower = splat<V>(job.down.weight[1]);
    const auto read = [&](const R* pixel) STRIDA_INLINE_LAMBDA {
      return Whole ? load<V>(pixel) : load_up_to<V>(pixel, job.channels);
    };
    const R* const rows[] = {job.image + job.down.offset[0], job.image + job.down.offset[1],
                             job.image + job.next.offset[0], job.image + job.next.offset[1]};
    R* to = job.to + first * job.channels;
    for (const tap_pair* taps = across + first; taps != across + end; ++taps, to += job.channels) {
      const int64_t left = taps->offset[0], right = taps->offset[1];
      __builtin_prefetch(rows[2] + left);
      __builtin_prefetch(rows[3] + left);
      const V a = multiply_add(lower, read(rows[1] + left), upper * read(rows[0] + left));
      const V b = multiply_add(lower, read(rows[1] + right), upper * read(rows[0] + right));
      const V sum = multiply_add(splat<V>(taps->weight[1]), b, splat<V>(taps->weight[0]) * a);
      Whole ? store(to, sum) : store_up_to(to, sum, job.channels);
    }
  }
};
