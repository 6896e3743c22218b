// A tile of sums stays in registers. Each step loads a few vectors of one matrix, and broadcasts an
// element of the other for each of the tile's rows, so nothing is gathered or packed first.

inline constexpr int widest_tile = vector_registers / 8;

/// Each row needs a pointer, which limits a narrow tile before the vector registers do.
template <int Vectors>
inline constexpr int tile_rows = Vectors == widest_tile ? 6 : 8;

template <class R, int Rows, int Vectors>
struct tile_sums {
  wide<R> sums[Rows][Vectors] = {};

  /// Adds factor(row) times the vectors at `columns`.
  template <class Factor>
  STRIDA_INLINE void add(const Factor& factor, const R* columns) {
    wide<R> loaded[Vectors];
    STRIDA_UNROLL
    for (int v = 0; v < Vectors; ++v) loaded[v] = load<wide<R>>(columns + v * lanes<R>);
    STRIDA_UNROLL
    for (int row = 0; row < Rows; ++row) {
      const auto scale = splat<wide<R>>(factor(row));
      STRIDA_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[row][v] = multiply_add(scale, loaded[v], sums[row][v]);
    }
  }

  template <bool Adds = true>
  STRIDA_INLINE void deliver_row(R* total, int row) const {
    STRIDA_UNROLL
    for (int v = 0; v < Vectors; ++v)
      store(total + v * lanes<R>,
            Adds ? load<wide<R>>(total + v * lanes<R>) + sums[row][v] : sums[row][v]);
  }
};

/// Calls visit(first column, vectors) for panels that cover `columns`.
template <class R, int Vectors = widest_tile, class Visit>
STRIDA_INLINE void for_each_panel(int64_t first, int64_t columns, const Visit& visit) {
  for (; columns - first > (Vectors - 1) * lanes<R>; first += Vectors * lanes<R>)
    visit(first, std::integral_constant<int, Vectors>{});
  if constexpr (Vectors > 1) for_each_panel<R, Vectors / 2>(first, columns, visit);
}

/// Rows past the last pair repeat it, and are not stored. The `terms` are a depth, or `term_runs`.
template <int Rows, int Vectors, class R, class Terms>
STRIDA_INLINE void product_tile(const row_pair* pairs, int64_t count, const R* a,
                                pitched<const R> b, R* c, const Terms& terms) {
  const R* rows[Rows];
  STRIDA_UNROLL
  for (int row = 0; row < Rows; ++row)
    rows[row] = a + pairs[std::min<int64_t>(row, count - 1)].first;
  tile_sums<R, Rows, Vectors> tile;
  const auto add_terms = [&](int64_t k, int64_t end) STRIDA_INLINE_LAMBDA {
    for (; k < end; ++k, b.data += b.pitch)
      tile.add([&](int row) STRIDA_INLINE_LAMBDA { return rows[row][k]; }, b.data);
  };
  const auto deliver = [&](auto adds) STRIDA_INLINE_LAMBDA {
    STRIDA_UNROLL
    for (int row = 0; row < Rows; ++row) {
      if (row < count) tile.template deliver_row<decltype(adds)::value>(c + pairs[row].second, row);
    }
  };
  if constexpr (std::is_same_v<Terms, term_runs>) {
    if (terms.ahead != nullptr) {
      terms.ahead[0].step();
      terms.ahead[1].step();
    }
    for (int64_t run = 0; run < terms.count; ++run)
      add_terms(terms.starts[run], terms.starts[run] + terms.depth);
    if (!terms.adds) return deliver(std::false_type{});
  } else {
    add_terms(0, terms);
  }
  deliver(std::true_type{});
}

template <int Vectors, class R, class Terms>
[[gnu::noinline]] void product_panel(const row_pair* pairs, int64_t count, const R* a,
                                     pitched<const R> b, R* c, Terms terms) {
  constexpr int rows = tile_rows<Vectors>;
  for (; count > rows / 2; count -= rows, pairs += std::min<int64_t>(rows, count + rows))
    product_tile<rows, Vectors>(pairs, count, a, b, c, terms);
  if (count > 0) product_tile<rows / 2, Vectors>(pairs, count, a, b, c, terms);
}

template <class R, class Terms>
void multiply_rows(const row_pair* pairs, int64_t count, const R* a, pitched<const R> b, R* c,
                   Terms terms, int64_t columns) {
  for_each_panel<R>(0, columns, [&](int64_t first, auto vectors) {
    product_panel<decltype(vectors)::value>(
        pairs, count, a, pitched<const R>{b.data + first, b.pitch}, c + first, terms);
  });
}

/// Rows [first, first + Rows) of c. A last tile moves back to end with the rows of a.
template <int Rows, int Vectors, class R>
STRIDA_INLINE void outer_tile(const row_pair* pairs, int64_t count, const R* a, const R* b,
                              pitched<R> c, int64_t first, int64_t depth) {
  const int64_t start = std::min(first, std::max<int64_t>(depth - Rows, 0));
  tile_sums<R, Rows, Vectors> tile;
  for (int64_t i = 0; i < count; ++i) {
    const R* const factors = a + start + pairs[i].first;
    tile.add([&](int row) STRIDA_INLINE_LAMBDA { return factors[row]; }, b + pairs[i].second);
  }
  STRIDA_UNROLL
  for (int row = 0; row < Rows; ++row) {
    if (start + row >= first && start + row < depth)
      tile.deliver_row(c.data + (start + row) * c.pitch, row);
  }
}

template <int Vectors, class R>
[[gnu::noinline]] void outer_panel(const row_pair* pairs, int64_t count, const R* a, const R* b,
                                   pitched<R> c, int64_t depth) {
  constexpr int rows = tile_rows<Vectors>;
  constexpr int few = least_depth;
  int64_t first = 0;
  for (; depth >= rows && depth - first > few; first += rows)
    outer_tile<rows, Vectors>(pairs, count, a, b, c, first, depth);
  for (; first < depth; first += few) outer_tile<few, Vectors>(pairs, count, a, b, c, first, depth);
}

template <class R>
void add_outer_products(const row_pair* pairs, int64_t count, const R* a, const R* b, pitched<R> c,
                        int64_t depth, int64_t columns) {
  // The rows of this many pairs stay in the first cache while the tiles pass over them.
  constexpr int64_t batch = 48;
  for (int64_t done = 0; done < count; done += batch) {
    for_each_panel<R>(0, columns, [&](int64_t first, auto vectors) {
      outer_panel<decltype(vectors)::value>(pairs + done, std::min(batch, count - done), a,
                                            b + first, pitched<R>{c.data + first, c.pitch}, depth);
    });
  }
}
