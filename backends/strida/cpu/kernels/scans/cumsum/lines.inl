// Running totals within a tile. With `streams`, rows begin at whole granules, and go past the
// cache.

struct swap_halves {
  static constexpr int source(int lane, int size) { return (lane + size / 2) % size; }
};

/// Gives the later half of each `Span` lanes the last lane of their earlier half in a second
/// vector.
template <int Span>
struct carry_within {
  static constexpr int source(int lane, int size) {
    return lane % Span < Span / 2 ? lane : size + lane / Span * Span + Span / 2 - 1;
  }
};

template <class Reducer>
struct scanner {
  using T = typename Reducer::input;
  using A = typename Reducer::accumulator;
  static constexpr int64_t ahead = 2048 / sizeof(T);
  /// Converting every term to double would take twice as long as the memory does.
  static constexpr bool sums_blocks = std::is_same_v<Reducer, sum_reducer<float>>;

  template <class V>
  STRIDA_INLINE static V step(V a, V b) {
    return compute(typename Reducer::step{}, a, b);
  }

  template <class V>
  STRIDA_INLINE static void put(T* to, V results, bool streams) {
    const auto stored = to_stored<T>(results);
    if constexpr (sizeof stored >= granule_bytes) {
      STRIDA_UNROLL
      for (int i = 0; streams && i < int{sizeof stored} / granule_bytes; ++i)
        stream_bits(to + i * granule_lanes<T>, granule_at(stored, i));
      if (streams) return;
    }
    store_bits(to, stored);
  }

  /// The running totals of a vector's terms, after `totals`, which moves on past them.
  template <class V>
  STRIDA_INLINE static V scan_vector(V terms, V& totals) {
    constexpr int size = granule_lanes<lane_t<V>>;
    const V none = splat<V>(Reducer::identity());
    terms = step(terms, shuffle<carry_within<2>>(none, terms));
    if constexpr (size > 2) terms = step(terms, shuffle<carry_within<4>>(none, terms));
    V all = shuffle<repeat<size - 1>>(terms, terms);
    if constexpr (granules > 1) {
      const V other = rounded(shuffle<across_granules<swap_halves>>(all, all));
      terms = step(terms, shuffle<across_granules<from_lane<size>>>(none, other));
      all = step(all, other);
    }
    terms = step(totals, terms);
    totals = step(totals, all);
    return terms;
  }

  /// Scans up to 64 terms, in whole vectors, and moves `total` on past them.
  template <bool Stores>
  STRIDA_INLINE static void scan_block(const T* in, T* out, int64_t count, A offset, A& total,
                                       bool streams) {
    using V = wide<std::conditional_t<sums_blocks, T, A>>;
    V totals = splat<V>(sums_blocks ? 0 : total), high = splat<V>(offset), low{};
    if constexpr (sums_blocks) {
      // What came before, as two floats.
      const auto rough = static_cast<T>(offset + total);
      high = splat<V>(rough);
      low = splat<V>(is_finite(rough) ? offset + total - rough : 0);
    }
    STRIDA_UNROLL
    for (int64_t i = 0; i < count; i += lanes_of<V>) {
      if (bytes_of<T>(i) % cache_line == 0) __builtin_prefetch(in + i + ahead);
      const V results = scan_vector(load<V>(in + i), totals);
      if constexpr (Stores)
        put(out + i, step(high, sums_blocks ? rounded(low + results) : results), streams);
    }
    total = sums_blocks ? total + totals[0] : totals[0];
  }

  /// Scans each row of a dense matrix on from `start`, and returns the last one's total. Each
  /// result is stored with `offset` combined into it, unless only the total is wanted.
  template <bool Stores>
  static A along(const T* in, T* out, int64_t rows, int64_t cols, A offset, A start, bool streams) {
    constexpr int64_t block = 64, width = lanes<std::conditional_t<sums_blocks, T, A>>;
    A total = start;
    for (int64_t i = 0, end = cols; rows > 0; --rows, end += cols) {
      for (total = start; i + block <= end; i += block)
        scan_block<Stores>(in + i, out + i, block, offset, total, streams);
      if (const int64_t rest = (end - i) / width * width; rest > 0) {
        scan_block<Stores>(in + i, out + i, rest, offset, total, streams);
        i += rest;
      }
      for (; i < end; ++i) {
        total = Reducer::combine(total, in[i]);
        if constexpr (Stores) out[i] = static_cast<T>(Reducer::combine(offset, total));
      }
    }
    return total;
  }

  /// Scans each column of a dense matrix on from its total.
  static void down(const T* in, T* out, int64_t rows, int64_t cols, A* totals, bool streams) {
    using V = wide<A>;
    for (; rows > 0; --rows, in += cols, out += cols) {
      int64_t col = 0;
      for (; col + lanes<A> <= cols; col += lanes<A>) {
        __builtin_prefetch(in + col + ahead);
        const V total = step(load<V>(totals + col), load<V>(in + col));
        store(totals + col, total);
        put(out + col, total, streams);
      }
      for (; col < cols; ++col)
        out[col] = static_cast<T>(totals[col] = Reducer::combine(totals[col], in[col]));
    }
  }
};
