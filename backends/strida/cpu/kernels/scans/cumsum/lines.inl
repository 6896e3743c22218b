// Running totals within a tile. They are kept in the reducer's accumulator.

/// Gives the upper half of a vector the last lane of a second one's lower half.
struct carry_upwards {
  static constexpr int source(int lane, int size) {
    return lane < size / 2 ? 0 : size + size / 2 - 1;
  }
};

template <class Reducer>
struct scanner {
  using T = typename Reducer::input;
  using A = typename Reducer::accumulator;
  using V = wide<A>;
  static constexpr int64_t width = lanes<A>;

  STRIDA_INLINE static V step(V a, V b) { return compute(typename Reducer::step{}, a, b); }

  /// Each half adds the total of the one before it, so terms of one sign give totals that never
  /// turn.
  STRIDA_INLINE static V running_totals(V terms) {
    const V none = splat<V>(Reducer::identity());
    terms = step(terms, shuffle<carry_upwards>(none, terms));
    if constexpr (granules > 1)
      terms = step(terms, shuffle<across_granules<carry_upwards>>(none, terms));
    return terms;
  }

  /// Scans a line on from `total`, and returns that at its end. Each result is stored with `offset`
  /// combined into it, unless only the total is wanted.
  template <bool Stores>
  static A along(const T* in, T* out, int64_t count, A offset, A total) {
    const V offsets = splat<V>(offset);
    V totals = splat<V>(total);
    int64_t i = 0;
    for (; i + 4 * width <= count; i += 4 * width) {
      fetch_in_streams<4 * width * sizeof(T)>(in + i);
      STRIDA_UNROLL
      for (int64_t at = 0; at < 4 * width; at += width) {
        const V own = running_totals(load<V>(in + i + at));
        if constexpr (Stores) store(out + i + at, step(offsets, step(totals, own)));
        totals = step(totals, shuffle<across_granules<repeat<width - 1>>>(own, own));
      }
    }
    for (total = totals[0]; i < count; ++i) {
      total = Reducer::combine(total, in[i]);
      if constexpr (Stores) out[i] = static_cast<T>(Reducer::combine(offset, total));
    }
    return total;
  }

  /// Scans each column of a dense matrix on from its total.
  static void down(const T* in, T* out, int64_t rows, int64_t cols, A* totals) {
    for (; rows > 0; --rows, in += cols, out += cols) {
      int64_t col = 0;
      for (; col + width <= cols; col += width) {
        __builtin_prefetch(in + col + 2048 / sizeof(T));
        const V total = step(load<V>(totals + col), load<V>(in + col));
        store(totals + col, total);
        store(out + col, total);
      }
      for (; col < cols; ++col)
        out[col] = static_cast<T>(totals[col] = Reducer::combine(totals[col], in[col]));
    }
  }
};
