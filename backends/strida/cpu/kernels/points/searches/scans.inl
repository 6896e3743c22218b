// The kernels of the searches that compare every pair. A row of distances fills whole panels.

#include <strida/ops/points/distance.inl>

/// Writes the squared distances from `Queries` consecutive points to those of one panel.
template <int Queries, class R>
STRIDA_INLINE void measure_panel(const R* panel, int64_t width, const R* queries, pitched<R> out) {
  using V = wide<R>;
  constexpr int vectors = panel_points<R> / lanes<R>;
  V sums[Queries][vectors] = {};
  for (int64_t axis = 0; axis < width; ++axis, panel += panel_points<R>) {
    STRIDA_UNROLL
    for (int query = 0; query < Queries; ++query) {
      const V own = splat<V>(queries[query * width + axis]);
      STRIDA_UNROLL
      for (int i = 0; i < vectors; ++i)
        sums[query][i] = plus_square(sums[query][i], load<V>(panel + i * lanes<R>) - own);
    }
  }
  STRIDA_UNROLL
  for (int query = 0; query < Queries; ++query) {
    STRIDA_UNROLL
    for (int i = 0; i < vectors; ++i) store(out[query] + i * lanes<R>, sums[query][i]);
  }
}

template <class R>
struct scan_kernels {
  using V = wide<R>;
  using Ints = mask_t<V>;

  /// Fills a row of `out` for each of `count` queries, with its distances to `size` points.
  static void measure(const R* panels, int64_t size, int64_t width, const R* queries, int64_t count,
                      pitched<R> out) {
    constexpr int together = 8 * lanes<R> / panel_points<R>;  // so that 8 sums are in flight
    for (int64_t first = 0; first < size; first += panel_points<R>) {
      const R* const panel = panels + first * width;
      int64_t query = 0;
      for (; query + together <= count; query += together)
        measure_panel<together>(panel, width, queries + query * width,
                                pitched<R>{out[query] + first, out.pitch});
      for (; query < count; ++query)
        measure_panel<1>(panel, width, queries + query * width,
                         pitched<R>{out[query] + first, out.pitch});
    }
  }

  /// Offers the points of a row, numbered from `first` on, that may be among the k nearest.
  static void offer_nearest(const R* row, int64_t size, int64_t first, R outer, int64_t k,
                            best_values<R>& nearest) {
    const auto known_limit = [&] { return bit_cast<R>(nearest.limit_key()); };
    R limit = nearest.has_limit() ? known_limit() : bound_of(row, size, k);
    for (int64_t i = 0; i < size; i += panel_points<R>) {
      unsigned left = 0;
      STRIDA_UNROLL
      for (int at = 0; at < panel_points<R>; at += lanes<R>)
        left |= sign_bits(load<V>(row + i + at) <= limit) << at;
      if (left == 0) continue;
      for (; left != 0; left &= left - 1) {
        const int64_t place = i + __builtin_ctz(left);
        if (place < size && row[place] < outer)
          nearest.offer(bit_cast<order_key_t<R>>(row[place]), first + place);
      }
      if (nearest.has_limit()) limit = std::min(limit, known_limit());
    }
  }

  /// Adds the points of a row that are in reach to `list`, if there is one, until it has `most`.
  static int64_t list_in_reach(const R* row, int64_t size, int64_t first, R outer, int64_t found,
                               int64_t most, int32_t* list) {
    for (int64_t i = 0; i < size && found < most; i += lanes<R>) {
      unsigned left = sign_bits((load<V>(row + i) < outer) & first_lanes<V>(size - i));
      for (; left != 0 && found < most; left &= left - 1, ++found) {
        if (list != nullptr) list[found] = static_cast<int32_t>(first + i + __builtin_ctz(left));
      }
    }
    return found;
  }

  /// Lowers each of `own` to its entry of `row`, which has only `size`, and gives the greatest.
  static best_entry<R> draw_nearer(const R* row, int64_t size, R* own) {
    V most = splat<V>(-infinity<R>);
    Ints places{};
    for (int64_t i = 0; i < size; i += lanes<R>) {
      const V nearest = lesser(load_up_to<V>(row + i, size - i), load<V>(own + i));
      store(own + i, nearest);
      places = nearest > most ? iota<Ints>() + splat<Ints>(i) : places;
      most = greater(nearest, most);
    }
    const R value = -least_lane(-most);
    return {value, least_lane(most == value ? places : splat<Ints>(point_tree<R>::unused))};
  }

 private:
  /// A distance that k points are within: the k-th least of the minima of some disjoint sets. Few
  /// more than k then pass, where a running limit would let several times as many in.
  static R bound_of(const R* row, int64_t size, int64_t k) {
    constexpr int vectors = 8;
    constexpr int sets = vectors * lanes<R>;
    if (k > sets || size < 2 * sets) return infinity<R>;
    V least[vectors];
    for (V& each : least) each = splat<V>(infinity<R>);
    for (int64_t i = 0; i + sets <= size; i += sets) {
      STRIDA_UNROLL
      for (int v = 0; v < vectors; ++v)
        least[v] = lesser(load<V>(row + i + v * lanes<R>), least[v]);
    }
    R minima[sets];
    __builtin_memcpy(minima, least, sizeof minima);
    V bound = splat<V>(infinity<R>);
    for (int v = 0; v < vectors; v += 4) {
      Ints ranks[4] = {};
      for (const R other : minima) {
        STRIDA_UNROLL
        for (int i = 0; i < 4; ++i) ranks[i] -= other <= least[v + i];
      }
      STRIDA_UNROLL
      for (int i = 0; i < 4; ++i)
        bound = ranks[i] >= splat<Ints>(k) ? lesser(least[v + i], bound) : bound;
    }
    return least_lane(bound);
  }
};
