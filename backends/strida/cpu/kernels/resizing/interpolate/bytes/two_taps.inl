// Bilinear resizing. Each row that has weight is filtered once, straight from the image: look-ups
// bring each output's two bytes together, so unread columns cost nothing. Then pairs of rows blend.

class two_tap_resizer {
 public:
  static void run(context& ctx, const byte_resize& job) {
    const two_tap_resizer own(ctx, job);
    constexpr int64_t least_rows = 32;
    const tiling<3> tasks(leading<3>(job.out.shape()), {1, 1, least_rows});
    const team crew(ctx, tasks.count(), job.out.size());
    const auto lines = crew.scratch<words>(2 * own.vectors_);
    crew.run([&](int worker, int64_t task) { own.resize(tasks[task], lines[worker]); });
  }

 private:
  using bytes = wide<std::uint8_t>;
  using words = wide<short>;
  static constexpr int side = granule_lanes<short>;
  static constexpr int fine_bits = 7;

  /// The first of a window's 16 bytes, for each granule.
  struct window_starts {
    int32_t of[granules];
  };

  two_tap_resizer(context& ctx, const byte_resize& job)
      : job_(job),
        vectors_(2 * ceil_div(job.out.extent(3), vector_bytes)),
        weights_(ctx.memory.take<bytes>(2 * vectors_)) {
    auto* const taps = ctx.memory.take<int32_t>(vectors_ * vector_bytes);
    list_taps(taps);
    for (int64_t i = 0; i < vectors_ * granules; ++i)
      windows_ = std::max(windows_, cover(taps + i * granule_bytes, [](int, int32_t) {}));
    starts_ = ctx.memory.take<window_starts>(vectors_ * windows_);
    orders_ = ctx.memory.take<bytes>(vectors_ * windows_);
    std::fill_n(starts_, vectors_ * windows_, window_starts{});
    std::memset(orders_, 0xff, bytes_of<bytes>(vectors_ * windows_));
    for (int64_t i = 0; i < vectors_ * granules; ++i) {
      const int32_t* const own = taps + i * granule_bytes;
      cover(own, [&](int window, int32_t start) {
        const int64_t slot = i / granules * windows_ + window;
        starts_[slot].of[i % granules] = start;
        auto* const order =
            reinterpret_cast<std::uint8_t*>(orders_ + slot) + i % granules * granule_bytes;
        for (int lane = 0; lane < granule_bytes; ++lane) {
          const auto place = static_cast<unsigned>(own[lane] - start);
          order[lane] = static_cast<std::uint8_t>(place < granule_bytes ? place : 0xff);
        }
      });
    }
  }

  /// A weight from 0 to 1 in units of 2^-`bits`, to nearest.
  static int in_units(float weight, int bits) {
    return (static_cast<int>(weight * static_cast<float>(2 << bits)) + 1) >> 1;
  }

  /// Lists each output's two bytes, and their weights, in the order that `pack` undoes. A weight is
  /// a signed byte of 64ths, and another of what that leaves.
  void list_taps(int32_t* taps) {
    const int64_t channels = job_.channels;
    int64_t pixel = 0, channel = 0;
    for (int64_t i = 0; i < vectors_ * lanes<short>; ++i) {
      const auto& row = job_.horizontal.rows[std::min(pixel, job_.horizontal.outputs - 1)];
      const int64_t vector = i / vector_bytes * 2 + i / side % 2;
      const int64_t lane = 2 * (i % vector_bytes / granule_bytes * side + i % side);
      const float second = row.count > 1 ? row.weight[1] : 0;
      const int share = in_units(second, level_bits + fine_bits);
      const int coarse = (share + (1 << (fine_bits - 1))) >> fine_bits;
      const int fine = share - (coarse << fine_bits);
      is_fine_ = is_fine_ || fine != 0;
      auto* const weight = reinterpret_cast<std::int8_t*>(weights_ + 2 * vector) + lane;
      for (int k = 0; k < 2; ++k) {
        taps[vector * vector_bytes + lane + k] =
            static_cast<int32_t>((row.first + (share > 0 ? k : 0)) * channels + channel);
        weight[k] = static_cast<std::int8_t>(k == 0 ? (1 << level_bits) - coarse : coarse);
        weight[vector_bytes + k] = static_cast<std::int8_t>(k == 0 ? -fine : fine);
      }
      if (++channel == channels) channel = 0, ++pixel;
    }
  }

  /// Calls use(number, start) for the fewest windows within the row that hold a granule's taps, and
  /// returns how many those are.
  template <class Use>
  int cover(const int32_t* taps, const Use& use) const {
    const auto last = static_cast<int32_t>(job_.in.extent(3) - granule_bytes);
    for (int32_t window = 0, covered = 0;; ++window) {
      int32_t start = highest<int32_t>;
      for (int lane = 0; lane < granule_bytes; ++lane)
        start = std::min(start, taps[lane] >= covered ? taps[lane] : highest<int32_t>);
      if (start == highest<int32_t>) return window;
      use(window, std::min(start, last));
      covered = start + granule_bytes;
    }
  }

  /// Filters `Rows` rows, and fetches those that lie `ahead` bytes on. `Windows` may be 0 for any.
  template <int Rows, int Windows, bool Fine>
  [[gnu::noinline]] void filter(const std::uint8_t* top, int64_t ahead, words* first,
                                words* second) const {
    const int windows = Windows > 0 ? Windows : windows_;
    const window_starts* starts = starts_;
    const bytes* order = orders_;
    const bytes* weight = weights_;
    const std::uint8_t* const rows[2] = {top, top + (Rows - 1) * job_.in.stride(2)};
    const std::uint8_t* const next[2] = {rows[0] + ahead, rows[1] + ahead};
    words* const lines[2] = {first, second};
    for (int64_t i = 0, count = vectors_; i < count; ++i, weight += 2) {
      bytes pairs[Rows] = {};
      for (int window = 0; window < windows; ++window, ++starts, ++order) {
        STRIDA_UNROLL
        for (int row = 0; row < Rows; ++row) {
          granule<std::uint8_t> parts[granules];
          STRIDA_UNROLL
          for (int part = 0; part < granules; ++part)
            parts[part] = load_bits<granule<std::uint8_t>>(rows[row] + starts->of[part]);
          __builtin_prefetch(next[row] + starts->of[0]);
          pairs[row] |= look_up(join_granules<std::uint8_t>(parts), *order);
        }
      }
      STRIDA_UNROLL
      for (int row = 0; row < Rows; ++row) {
        words sum = dot_byte_pairs(pairs[row], weight[0]);
        if (Fine)
          sum += times_fraction(dot_byte_pairs(pairs[row], weight[1]),
                                splat<words>(1 << (15 - fine_bits)));
        lines[row][i] = sum;
      }
    }
  }

  template <int Rows>
  auto filter_for() const {
    using own = two_tap_resizer;
    if (windows_ == 1) return is_fine_ ? &own::filter<Rows, 1, true> : &own::filter<Rows, 1, false>;
    return windows_ == 2 ? &own::filter<Rows, 2, true> : &own::filter<Rows, 0, true>;
  }

  STRIDA_INLINE void blend(const words* upper, const words* lower, short fraction,
                           std::uint8_t* to) const {
    const words share = splat<words>(fraction);
    for (int64_t left = job_.out.extent(3); left > 0;
         left -= vector_bytes, to += vector_bytes, upper += 2, lower += 2) {
      const bytes result = to_bytes(upper[0] + times_fraction(lower[0] - upper[0], share),
                                    upper[1] + times_fraction(lower[1] - upper[1], share));
      if (left < vector_bytes) [[unlikely]]
        return copy_short<vector_bytes>(to, &result, left);
      store_bits(to, result);
    }
  }

  void resize(const box<3>& part, words* scratch) const {
    const auto& [at, size] = part;
    const auto one = filter_for<1>(), two = filter_for<2>();
    const auto line = [&](int64_t row) { return scratch + row % 2 * vectors_; };
    int64_t filtered = -1;  // the last row that a line holds
    for (int64_t y = at[2]; y < at[2] + size[2]; ++y) {
      const auto& down = job_.vertical.rows[y];
      const auto fraction = down.count > 1 ? std::min(in_units(down.weight[1], 15), 32767) : 0;
      const int64_t last = down.first + (fraction > 0 ? 1 : 0);
      if (const int64_t first = std::max(down.first, filtered + 1); first <= last) {
        const int64_t next = job_.vertical.rows[std::min(y + 1, job_.vertical.outputs - 1)].first;
        const int64_t ahead =
            std::min(std::max(next, last + 1) - first, job_.in.extent(2) - 1 - last);
        (this->*(first < last ? two : one))(&job_.in(at[0], at[1], first, 0),
                                            ahead * job_.in.stride(2), line(first), line(last));
        filtered = last;
      }
      blend(line(down.first), line(last), static_cast<short>(fraction),
            &job_.out(at[0], at[1], y, 0));
    }
  }

  const byte_resize& job_;
  int64_t vectors_;  // in a filtered row
  bytes* weights_;
  bool is_fine_ = false;  // whether any weight needs its second byte
  int windows_ = 1;       // for each vector
  window_starts* starts_ = nullptr;
  bytes* orders_ = nullptr;
};
