// A fold keeps a group's state in the first cache, and takes one whole row at a time.

template <class T>
struct sum_fold {
  using V = wide<double>;
  using out = compute_t<T>;
  const listed_rows<T>& rows;
  int averages;

  STRIDA_INLINE void start(double* sums) const {
    for (int64_t c = 0; c < rows.channels; c += lanes<double>) store(sums + c, V{});
  }

  STRIDA_INLINE void add(double* sums, const T* row, int64_t slot) const {
    const double weight = rows.weights != nullptr ? rows.weights[slot] : 1;
    const int64_t channels = rows.channels;
    int64_t c = 0;
    for (; c + lanes<double> <= channels; c += lanes<double>)
      store(sums + c, multiply_add(splat<V>(weight), load<V>(row + c), load<V>(sums + c)));
    for (; c < channels; ++c) sums[c] += weight * convert<double>(row[c]);
  }

  STRIDA_INLINE void merge(double* sums, const double* later) const {
    for (int64_t c = 0; c < rows.channels; ++c) sums[c] += later[c];
  }

  /// It may write a few elements more.
  STRIDA_INLINE void finish(const double* sums, int64_t count, out* results) const {
    const bool divides = averages != 0 && count > 1;
    for (int64_t c = 0; c < rows.channels; c += lanes<double>)
      store(results + c,
            divides ? load<V>(sums + c) / static_cast<double>(count) : load<V>(sums + c));
  }
};

/// The state is a vector of the best values, then one of their rows, and so on in turn.
template <class T, class Out>
struct extreme_fold {
  using R = compute_t<T>;
  using V = wide<R>;
  using places = mask_t<V>;
  using out = Out;
  const listed_rows<T>& rows;
  int sign;

  STRIDA_INLINE static R* best_at(const double* state, int64_t c) {
    return reinterpret_cast<R*>(const_cast<double*>(state)) + 2 * c;
  }

  STRIDA_INLINE static void offer(R* best, V value, places row) {
    const V old = load_bits<V>(best);
    const auto wins = value > old;
    store_bits(best, wins ? value : old);
    store_bits(best + lanes<R>, wins ? row : load_bits<places>(best + lanes<R>));
  }

  STRIDA_INLINE void start(double* state) const {
    for (int64_t c = 0; c < rows.channels; c += lanes<R>) {
      store_bits(best_at(state, c), splat<V>(-infinity<R>));
      store_bits(best_at(state, c) + lanes<R>, splat<places>(rows.lists.slots));
    }
  }

  STRIDA_INLINE void add(double* state, const T* row, int64_t slot) const {
    const auto place = splat<places>(rows.lists.members[slot]);
    const V factor = splat<V>(sign);
    for (int64_t c = 0, channels = rows.channels; c < channels; c += lanes<R>)
      offer(best_at(state, c), factor * load_up_to<V>(row + c, channels - c), place);
  }

  STRIDA_INLINE void merge(double* state, const double* later) const {
    for (int64_t c = 0; c < rows.channels; c += lanes<R>)
      offer(best_at(state, c), load_bits<V>(best_at(later, c)),
            load_bits<places>(best_at(later, c) + lanes<R>));
  }

  STRIDA_INLINE void finish(const double* state, int64_t, out* results) const {
    for (int64_t c = 0; c < rows.channels; c += lanes<R>) {
      const auto row = load_bits<places>(best_at(state, c) + lanes<R>);
      if constexpr (floating<Out>) {
        store(results + c, keep(row != splat<places>(rows.lists.slots),
                                splat<V>(sign) * load_bits<V>(best_at(state, c))));
      } else {
        store_bits(results + c, __builtin_convertvector(row, rebind<int32_t, V>));
      }
    }
  }
};

/// The state is one total of `Scalar` for each channel.
template <class Scalar>
struct channel_fold {
  using total = typename Scalar::total;
  using out = typename Scalar::result;
  static_assert(sizeof(total) == 2 * sizeof(double));
  const listed_rows<int64_t>& rows;
  int option;

  STRIDA_INLINE static total* totals(const double* state) {
    return reinterpret_cast<total*>(const_cast<double*>(state));
  }

  STRIDA_INLINE void start(double* state) const {
    std::fill_n(totals(state), rows.channels, total{});
  }

  STRIDA_INLINE void add(double* state, const int64_t* row, int64_t slot) const {
    for (int64_t c = 0, channels = rows.channels; c < channels; ++c)
      totals(state)[c] += Scalar{option}.term(row[c], slot, rows.lists);
  }

  STRIDA_INLINE void merge(double* state, const double* later) const {
    for (int64_t c = 0; c < rows.channels; ++c) totals(state)[c] += totals(later)[c];
  }

  STRIDA_INLINE void finish(const double* state, int64_t count, out* results) const {
    for (int64_t c = 0; c < rows.channels; ++c)
      results[c] = Scalar{option}.finish(totals(state)[c], count, rows.lists);
  }
};

template <class T>
using sum_of = std::conditional_t<floating<T>, sum_fold<T>, channel_fold<integer_sum_fold>>;
template <class T, class Out>
using extreme_of =
    std::conditional_t<floating<T>, extreme_fold<T, Out>, channel_fold<integer_extreme_fold<Out>>>;

template <class Fold>
STRIDA_INLINE void fold_slots(const Fold& fold, int64_t first, int64_t end, double* state) {
  const auto rows = fold.rows;
  const int64_t bytes = std::min<int64_t>(rows.channels * sizeof(*rows.data), 1024);
  const int64_t last = rows.lists.begin[rows.lists.count] - 1;
  constexpr int64_t ahead = 12;
  for (int64_t slot = first; slot < end; ++slot) {
    prefetch_bytes(rows.data + rows.lists.members[std::min(slot + ahead, last)] * rows.pitch,
                   bytes);
    fold.add(state, rows.data + rows.lists.members[slot] * rows.pitch, slot);
  }
}

/// The state of one whole part.
template <class Fold, class T>
void fold_part(const listed_rows<T>& rows, int option, int64_t part, double* state) {
  const Fold fold{rows, option};
  fold.start(state);
  fold_slots(fold, part * part_slots, (part + 1) * part_slots, state);
}

template <class Fold, class T>
void fold_groups(const listed_rows<T>& given, int option, int64_t first, int64_t end,
                 const per_worker<double>& parts, double* state, typename Fold::out* results) {
  const listed_rows<T> rows = given;
  const Fold fold{rows, option};
  for (int64_t group = first; group < end; ++group, results += rows.channels) {
    int64_t slot = rows.lists.begin[group];
    const int64_t count = rows.lists.size(group);
    const int64_t stop = slot + count;
    fold.start(state);
    while (slot < stop) {
      const int64_t next = std::min((slot | (part_slots - 1)) + 1, stop);
      if (next - slot == part_slots) {
        fold.merge(state, parts.data + slot / part_slots * parts.pitch);
      } else {
        fold_slots(fold, slot, next, state);
      }
      slot = next;
    }
    fold.finish(state, count, results);
  }
}

/// Fills `part` of the values' gradient, as dense rows. The last may spill into the tile's slack.
template <class R>
void spread_rows(const row_lists& lists, const int32_t* owners, const R* upstream, int64_t channels,
                 bool averages, const int32_t* winners, box<2> part, R* tile) {
  using V = wide<R>;
  for (int64_t row = part.origin[0]; row < part.origin[0] + part.shape[0];
       ++row, tile += part.shape[1]) {
    const int64_t group = owners[row];
    const int64_t first = group * channels + part.origin[1];
    const V share = splat<V>(averages && group >= 0 ? R{1} / static_cast<R>(lists.size(group)) : 1);
    for (int64_t c = 0; c < part.shape[1]; c += lanes<R>) {
      V value = group >= 0 ? share * load_up_to<V>(upstream + first + c, part.shape[1] - c) : V{};
      if (winners != nullptr && group >= 0) {
        const auto rows =
            __builtin_convertvector(load_bits<rebind<int32_t, V>>(winners + first + c), mask_t<V>);
        value = keep(rows == splat<mask_t<V>>(row), value);
      }
      store(tile + c, value);
    }
  }
}

template <class R>
void dot_rows(const R* a, row_keys first, const R* b, row_keys second, int64_t channels,
              int64_t begin, int64_t end, R* dots) {
  using V = wide<R>;
  for (int64_t i = begin; i < end; ++i) {
    const R* const left = a + first[i] * channels;
    const R* const right = b + second[i] * channels;
    V sum{};
    for (int64_t c = 0; c < channels; c += lanes<R>)
      sum = multiply_add(load_up_to<V>(left + c, channels - c),
                         load_up_to<V>(right + c, channels - c), sum);
    dots[i] = sum_lanes(sum);
  }
}
