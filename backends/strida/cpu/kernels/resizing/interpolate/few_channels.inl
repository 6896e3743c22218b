// Shrinking of pixels that fit in a granule, with `Taps` taps along each axis. Each output reads
// its pixels where they lie, so the columns without weight are never loaded, and nothing is stored
// between the passes.

template <class R, int Taps>
class pixel_shrinker {
 public:
  static void run(context& ctx, const band_matrix<R>& vertical, const band_matrix<R>& horizontal,
                  const source<R, 4>& in, const sink<R, 4>& out) {
    const int64_t channels = in.strides[3];  // that lie together: all of them, or 1
    const int64_t cols = horizontal.outputs;
    auto* const across = ctx.memory.take<tap_list>(cols);
    int64_t whole = 0;  // the outputs whose granules lie within both rows
    for (int64_t x = 0; x < cols; ++x) {
      across[x] = taps_of(horizontal.rows[x], channels);
      whole += across[x].offset[Taps - 1] + granule_lanes<R> <= in.shape[3] * channels &&
               x * channels + granule_lanes<R> <= cols * channels;
    }
    const tiling<3> tasks(leading<3>(out.shape), {1, channels, together});
    const team crew(ctx, tasks.count(), Taps * Taps * product(out.shape), 8 / together);
    const auto scratch = crew.scratch<R>(together * cols * channels);
    crew.run([&](int worker, int64_t task) {
      const auto [at, size] = tasks[task];
      const dims<4> origin{at[0], at[1], at[2], 0};
      const auto tile = interleaved_view(scratch[worker], {1, channels, size[2], cols}, channels);
      const bool in_place = !out.stream && size[2] == together && out.holds(tile);
      const R* const image = in.memory + at[0] * in.strides[0] + at[1] * in.strides[1];
      lines job{.channels = channels,
                .to = in_place ? out.at(origin) : tile.data(),
                .pitch = cols * channels};
      for (int i = 0; i < together; ++i) {
        const tap_list down =
            taps_of(vertical.rows[std::min(at[2] + i, vertical.outputs - 1)], in.strides[2]);
        for (int k = 0; k < Taps; ++k) {
          job.rows[i][k] = image + down.offset[k];
          job.weights[i][k] = splat<V>(down.weight[k]);
        }
      }
      blend<true>(job, across, 0, whole);
      blend<false>(job, across, whole, cols);
      if (!in_place) out.write(origin, tile);
    });
  }

 private:
  using V = granule<R>;

  /// Output rows at once. The time goes in reading, and eight streams are quicker than prefetching.
  static constexpr int together = 8 / Taps;

  struct tap_list {
    int64_t offset[Taps];
    R weight[Taps];
  };

  struct lines {
    V weights[together][Taps] = {};
    const R* rows[together][Taps] = {};
    int64_t channels;
    R* to;
    int64_t pitch;
  };

  /// A short band halves its first tap until it has enough. That is exact, whereas a weight of 0
  /// would turn infinity into NaN.
  static tap_list taps_of(const typename band_matrix<R>::row& row, int64_t step) {
    tap_list taps{};
    const int64_t missing = Taps - row.count;
    for (int64_t k = 0; k < Taps; ++k) {
      const int64_t own = std::max<int64_t>(k - missing, 0);
      const int64_t halvings = k > missing ? 0 : std::min(missing, missing + 1 - k);
      taps.offset[k] = (row.first + own) * step;
      taps.weight[k] = row.weight[own] / static_cast<R>(1 << halvings);
    }
    return taps;
  }

  template <bool Whole>
  [[gnu::noinline]] static void blend(const lines& given, const tap_list* across, int64_t first,
                                      int64_t end) {
    const lines job = given;
    const auto read = [&](const R* pixel) STRIDA_INLINE_LAMBDA {
      return Whole ? load<V>(pixel) : load_up_to<V>(pixel, job.channels);
    };
    R* to = job.to + first * job.channels;
    for (const tap_list* taps = across + first; taps != across + end; ++taps, to += job.channels) {
      V sums[together];
      STRIDA_UNROLL
      for (int col = 0; col < Taps; ++col) {
        const int64_t offset = in_register(taps->offset[col]);
        const V weight = splat<V>(taps->weight[col]);
        STRIDA_UNROLL
        for (int i = 0; i < together; ++i) {
          V column = job.weights[i][0] * read(job.rows[i][0] + offset);
          STRIDA_UNROLL
          for (int k = 1; k < Taps; ++k)
            column = multiply_add(job.weights[i][k], read(job.rows[i][k] + offset), column);
          sums[i] = col == 0 ? weight * column : multiply_add(weight, column, sums[i]);
        }
      }
      STRIDA_UNROLL
      for (int i = 0; i < together; ++i) {
        Whole ? store(to + i * job.pitch, sums[i])
              : store_up_to(to + i * job.pitch, sums[i], job.channels);
      }
    }
  }
};
