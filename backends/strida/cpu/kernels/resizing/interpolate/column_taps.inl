// The horizontal pass for few channels and few taps. A vector holds neighbouring outputs of one
// row, so nothing is transposed, and inputs that no output reads cost nothing.

template <class R>
class column_taps {
 public:
  /// An enlargement finds a vector's inputs within one vector, and most sets can permute that.
  /// Otherwise they are gathered, which pays only if many inputs go unread.
  static bool suit(const band_matrix<R>& matrix, int64_t channels) {
    const int64_t taps = matrix.most_taps();
    if (channels >= lanes<R> || taps > max_taps || matrix.outputs * channels < lanes<R>)
      return false;
    if (matrix.inputs * channels > highest<int32_t>) return false;
    if (matrix.outputs >= matrix.inputs) return permutes && channels == 1;
    return taps <= 2 && taps * matrix.outputs < matrix.inputs;
  }

  /// Lists the taps of each tile of `tile` columns, as offsets from the first input that it reads.
  column_taps(context& ctx, const band_matrix<R>& matrix, int64_t channels, int64_t tile)
      : channels_(channels),
        tile_(tile),
        per_tile_(ceil_div(tile * channels, lanes<R>)),
        vectors_(ctx.memory.take<output_vector>(ceil_div(matrix.outputs, tile) * per_tile_)) {
    for (int64_t first = 0; first < matrix.outputs; first += tile) {
      const int64_t count = std::min(tile, matrix.outputs - first);
      const auto read = matrix.reads(first, count);
      int64_t output = 0, channel = 0;
      for (int64_t i = 0; i < ceil_div(count * channels, lanes<R>); ++i) {
        output_vector& list = vectors_[first / tile * per_tile_ + i] = {};
        const int64_t end = std::min(output + ceil_div(channel + lanes<R>, channels), count);
        for (int64_t each = output; each < end; ++each)
          list.taps = std::max(list.taps, static_cast<int>(matrix.rows[first + each].count));
        for (int lane = 0; lane < lanes<R>; ++lane) {
          list.set(lane, matrix.rows[first + std::min(output, count - 1)], read, channel, channels);
          if (++channel == channels) channel = 0, ++output;
        }
        list.find_window((read.count - std::max(list.taps - 1, 0)) * channels);
      }
    }
  }

  static const void* make(context& ctx, const band_matrix<R>& matrix, int64_t channels,
                          int64_t tile) {
    if (!suit(matrix, channels)) return nullptr;
    return new (ctx.memory.take<column_taps>(1)) column_taps(ctx, matrix, channels, tile);
  }

  static void run(const void* lists, const column_job<R>& job, lookahead& next) {
    static_cast<const column_taps*>(lists)->filter(job.first, job.cols, job.from, job.rows, job.to,
                                                   next);
  }

  void filter(int64_t first, int64_t cols, pitched<const R> from, int64_t rows, pitched<R> to,
              lookahead& ahead) const {
    lookahead next = ahead;
    const output_vector* list = vectors_ + first / tile_ * per_tile_;
    for (int64_t left = cols * channels_; left > 0; left -= lanes<R>, to.data += lanes<R>, ++list) {
      // A step for each four vectors, as in the other pass.
      for (int64_t row = 0; row < rows; row += 4) next.step();
      if (list->taps <= 2) {
        filter_down<2>(*list, from, rows, to, left);
      } else {
        filter_down<max_taps>(*list, from, rows, to, left);
      }
    }
    ahead = next;
  }

 private:
  using V = wide<R>;
  static constexpr int max_taps = 4;
  static constexpr bool permutes = has_table_look_ups && std::is_same_v<R, float>;

  /// Every lane reads `taps` neighbouring pixels, and masks those that are not its own, since they
  /// may hold NaN.
  struct output_vector {
    V weight[max_taps];
    mask_t<V> own[max_taps];
    int32_t start[lanes<R>];
    int32_t window;  // where one vector holds all the starts, or -1
    int taps;

    [[gnu::noinline]] void set(int lane, const typename band_matrix<R>::row& row,
                               typename band_matrix<R>::range read, int64_t channel,
                               int64_t channels) {
      const int64_t pixel =
          std::clamp<int64_t>(row.first - read.first, 0, read.count - std::max(taps, 1));
      start[lane] = static_cast<int32_t>(pixel * channels + channel);
      for (int64_t k = 0, tap = row.first - read.first - pixel; k < row.count; ++k, ++tap) {
        weight[tap][lane] = row.weight[k];
        own[tap][lane] = -1;
      }
    }

    /// The window must end within the first `length` elements.
    void find_window(int64_t length) {
      const auto [least, most] = std::minmax_element(start, start + lanes<R>);
      const int64_t begin = std::min<int64_t>(*least, length - lanes<R>);
      window =
          permutes && begin >= 0 && *most - begin < lanes<R> ? static_cast<int32_t>(begin) : -1;
    }
  };

  template <int Taps>
  STRIDA_INLINE void filter_down(const output_vector& list, pitched<const R> from, int64_t rows,
                                 pitched<R> to, int64_t count) const {
    V weight[Taps];
    mask_t<V> own[Taps];
    int64_t offset[Taps];
    STRIDA_UNROLL
    for (int k = 0; k < Taps; ++k) {
      weight[k] = list.weight[k];
      own[k] = list.own[k];
      // A spare tap reads the one before it again, and is masked.
      offset[k] = std::min(k, std::max(list.taps - 1, 0)) * channels_;
    }
    const auto run = [&](const auto& fetch) STRIDA_INLINE_LAMBDA {
      const auto sum_of = [&](const R* line) STRIDA_INLINE_LAMBDA {
        V sum = weight[0] * keep(own[0], fetch(line));
        STRIDA_UNROLL
        for (int k = 1; k < Taps; ++k) sum += weight[k] * keep(own[k], fetch(line + offset[k]));
        return sum;
      };
      for (int64_t row = 0; row < rows; ++row, from.data += from.pitch, to.data += to.pitch) {
        const V sum = sum_of(from.data);
        if (count < lanes<R>) [[unlikely]] {
          store_first(to.data, sum, count);
        } else {
          // The processor does not foresee a walk down so many rows.
          __builtin_prefetch(to.data + 4 * lanes<R>);
          store(to.data, sum);
        }
      }
    };
    if constexpr (permutes) {
      if (list.window >= 0) {
        const auto order = load_bits<mask_t<V>>(list.start) - list.window;
        from.data += list.window;
        return run([&](const R* line)
                       STRIDA_INLINE_LAMBDA { return permute(load<V>(line), order); });
      }
    }
    int64_t start[lanes<R>];
    STRIDA_UNROLL
    for (int lane = 0; lane < lanes<R>; ++lane) start[lane] = in_register(list.start[lane]);
    run([&](const R* line) STRIDA_INLINE_LAMBDA { return gather<V>(line, start); });
  }

  int64_t channels_;
  int64_t tile_;
  int64_t per_tile_;
  output_vector* vectors_;
};
