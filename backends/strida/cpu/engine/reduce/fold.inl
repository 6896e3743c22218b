// Folds contiguous rows of values into accumulators.

/// For sums and extremes, whose accumulators are plain numbers.
template <class Reducer>
struct row_folder {
  using T = typename Reducer::input;
  using A = typename Reducer::accumulator;
  using V = wide<A>;
  static constexpr int64_t width = lanes<A>;
  // A core reads nearly twice as fast from four distant places at once as from one.
  static constexpr int streams = 4;
  static constexpr int64_t ahead = 512 / sizeof(T);

  STRIDA_INLINE static V step(V a, V b) { return compute(typename Reducer::step{}, a, b); }

  STRIDA_INLINE static A fold_lanes(V value) {
    auto part = granule_at(value, 0);
    STRIDA_UNROLL
    for (int i = 1; i < granules; ++i)
      part = compute(typename Reducer::step{}, part, granule_at(value, i));
    STRIDA_UNROLL
    for (int size = granule_lanes<A>; size > 1; size /= 2)
      part = compute(typename Reducer::step{}, shuffle<unzip<0>>(part, part),
                     shuffle<unzip<1>>(part, part));
    return part[0];
  }

  /// `streams` rows, `pitch` apart, each to a result.
  STRIDA_INLINE static void across(const T* rows, int64_t pitch, int64_t cols, A* results,
                                   int64_t result_pitch) {
    V total[streams];
    STRIDA_UNROLL
    for (int i = 0; i < streams; ++i) total[i] = splat<V>(Reducer::identity());
    int64_t col = 0;
    for (; col + width <= cols; col += width) {
      STRIDA_UNROLL
      for (int i = 0; i < streams; ++i) {
        __builtin_prefetch(rows + i * pitch + col + ahead);
        total[i] = step(total[i], load<V>(rows + i * pitch + col));
      }
    }
    STRIDA_UNROLL
    for (int i = 0; i < streams; ++i) {
      A result = results[i * result_pitch];
      if (col > 0) result = Reducer::combine(result, fold_lanes(total[i]));
      for (int64_t rest = col; rest < cols; ++rest)
        result = Reducer::combine(result, rows[i * pitch + rest]);
      results[i * result_pitch] = result;
    }
  }

  /// One row, to one result.
  [[gnu::noinline]] static A across(const T* row, int64_t cols, A result) {
    const int64_t part = cols / (streams * width) * width;
    if (part > 0) across(row, part, part, &result, 0);
    for (int64_t col = streams * part; col < cols; ++col)
      result = Reducer::combine(result, row[col]);
    return result;
  }

  /// `Rows` rows, `pitch` apart, to a result for each column.
  template <int Rows>
  [[gnu::noinline]] static void down(const T* rows, int64_t pitch, int64_t cols, A* results) {
    int64_t col = 0;
    for (; col + width <= cols; col += width) {
      V total = load<V>(results + col);
      STRIDA_UNROLL
      for (int i = 0; i < Rows; ++i) {
        __builtin_prefetch(rows + i * pitch + col + ahead);
        total = step(total, load<V>(rows + i * pitch + col));
      }
      store(results + col, total);
    }
    for (; col < cols; ++col) {
      for (int i = 0; i < Rows; ++i)
        results[col] = Reducer::combine(results[col], rows[i * pitch + col]);
    }
  }

  STRIDA_INLINE static void run(const T* values, int64_t rows, int64_t cols, A* results,
                                fold_steps steps) {
    const int64_t pitch = steps.value_by_row;
    const int64_t by_row = steps.result_by_row;
    int64_t row = 0;
    if (steps.result_by_col == 0) {
      for (const int64_t share = rows / streams; row < share; ++row)
        across(values + row * pitch, share * pitch, cols, results + row * by_row, share * by_row);
      for (row *= streams; row < rows; ++row)
        results[row * by_row] = across(values + row * pitch, cols, results[row * by_row]);
      return;
    }
    if (by_row == 0) {
      // Short rows are taken several at a time, as one long row.
      constexpr int64_t most = 16;
      const int64_t group =
          pitch == cols && cols < 2 * most && rows >= 2 * streams * most ? most : 1;
      A partial[2 * most * most];
      if (group > 1) std::fill_n(partial, group * cols, Reducer::identity());
      for (const int64_t share = rows / (streams * group) * group; row < share; row += group)
        down<streams>(values + row * pitch, share * pitch, group * cols,
                      group > 1 ? partial : results);
      for (int64_t i = 0; group > 1 && i < group; ++i) {
        for (int64_t col = 0; col < cols; ++col)
          results[col] = Reducer::combine(results[col], partial[i * cols + col]);
      }
    }
    for (row *= streams; row < rows; ++row)
      down<1>(values + row * pitch, 0, cols, results + row * by_row);
  }
};

template <finds_position Reducer>
struct row_folder<Reducer> {
  using T = typename Reducer::input;
  using A = typename Reducer::accumulator;
  using V = wide<T>;
  using numbers = mask_t<V>;
  using extreme = row_folder<typename Reducer::extreme>;
  static constexpr int64_t width = lanes<T>;

  /// The vector form of the reducer's `beats`.
  STRIDA_INLINE static numbers beats(V a, V b) {
    constexpr bool least = std::same_as<typename Reducer::extreme::step, fn::minimum>;
    return as<numbers>((b == b) & ~(least ? a >= b : a <= b));
  }

  /// The extreme is found first, and then the first value that it does not beat.
  STRIDA_INLINE static void across(const T* row, int64_t cols, int64_t position, int64_t step,
                                   A& result) {
    T best = row[0];
    int64_t col = 0;
    if (cols >= width && cols < 32 * width) {
      prefetch_bytes(row + 2048 / sizeof(T), cols * int64_t{sizeof(T)});
      V most = load<V>(row + cols - width);
      for (; col + width < cols; col += width) most = extreme::step(most, load<V>(row + col));
      best = extreme::fold_lanes(most);
    } else {
      best = extreme::across(row, cols, best);
    }
    if (Reducer::beats(result.value, best)) return;
    // A branch for each vector would most often be mispredicted once in a row.
    for (col = 0; col + width <= cols;) {
      std::uint64_t found = 0;
      int64_t done = 0;
      for (; done < 64 && col + done + width <= cols; done += width)
        found |= std::uint64_t{sign_bits(~beats(splat<V>(best), load<V>(row + col + done)))}
                 << done;
      col += found != 0 ? __builtin_ctzll(found) : done;
      if (found != 0) break;
    }
    while (col + 1 < cols && Reducer::beats(best, row[col])) ++col;
    result = Reducer::combine(result, {best, position + col * step});
  }

  /// All the rows go to one result for each column. Each lane keeps its best, and that one's row.
  STRIDA_INLINE static void down(const T* values, int64_t rows, int64_t cols, A* results,
                                 const fold_steps& steps) {
    constexpr int64_t block = 1024;
    T best[block];
    lane_t<numbers> where[block];
    for (int64_t first = 0; first < cols; first += block) {
      const int64_t count = std::min(block, cols - first);
      for (int64_t row = 0; row < rows; ++row) {
        const T* const line = values + row * steps.value_by_row + first;
        for (int64_t col = 0; col < count; col += width) {
          __builtin_prefetch(line + col + steps.value_by_row);
          const V value = load_up_to<V>(line + col, count - col);
          const V old = row == 0 ? value : load<V>(best + col);
          const numbers wins = beats(value, old);
          store(best + col, wins ? value : old);
          store_bits(where + col, row == 0 ? numbers{}
                                  : wins   ? splat<numbers>(row)
                                           : load_bits<numbers>(where + col));
        }
      }
      for (int64_t col = 0; col < count; ++col)
        results[first + col] = Reducer::combine(
            results[first + col], {best[col], steps.position + where[col] * steps.position_by_row});
    }
  }

  STRIDA_INLINE static void run(const T* values, int64_t rows, int64_t cols, A* results,
                                fold_steps steps) {
    const int64_t together = steps.result_by_col != 0 && steps.result_by_row == 0 ? rows : 1;
    for (int64_t row = 0; row < rows; row += together) {
      if (steps.result_by_col != 0) {
        down(values, together, cols, results, steps);
      } else {
        across(values, cols, steps.position, steps.position_by_col, *results);
      }
      values += steps.value_by_row;
      results += steps.result_by_row;
      steps.position += steps.position_by_row;
    }
  }
};

template <class Reducer>
void fold_rows(const void* values, int64_t rows, int64_t cols, void* results,
               const fold_steps& steps) {
  row_folder<Reducer>::run(static_cast<const typename Reducer::input*>(values), rows, cols,
                           static_cast<typename Reducer::accumulator*>(results), steps);
}
