// Sums, and the extremes of integers. A list's state stays in the first cache, and takes one whole
// row at a time.

template <class T, class Fold>
struct cached_state;

/// The state is one double for each channel.
template <class T, class R>
struct cached_state<T, floating_sum_fold<R>> {
  using V = wide<double>;
  const listed_rows<T, floating_sum_fold<R>>& job;
  int64_t channels;

  STRIDA_INLINE void start(double* sums) const {
    for (int64_t c = 0; c < channels; c += lanes<double>) store(sums + c, V{});
  }

  STRIDA_INLINE void add(double* sums, const T* row, int64_t slot) const {
    const double weight = job.fold.weights != nullptr ? job.fold.weights[slot] : 1;
    int64_t c = 0;
    for (; c + lanes<double> <= channels; c += lanes<double>)
      store(sums + c, multiply_add(splat<V>(weight), load<V>(row + c), load<V>(sums + c)));
    for (; c < channels; ++c) sums[c] += weight * convert<double>(row[c]);
  }

  STRIDA_INLINE void merge(double* sums, const double* later) const {
    for (int64_t c = 0; c < channels; ++c) sums[c] += later[c];
  }

  /// It may write a few elements more.
  STRIDA_INLINE void finish(const double* sums, int32_t count, R* values, int32_t*) const {
    const bool divides = job.fold.averages && count > 1;
    for (int64_t c = 0; c < channels; c += lanes<double>)
      store(values + c,
            divides ? load<V>(sums + c) / static_cast<double>(count) : load<V>(sums + c));
  }
};

/// The state is one of the fold's own totals for each channel.
template <class Fold>
struct cached_state<int64_t, Fold> {
  using total = typename Fold::total;
  static_assert(sizeof(total) == 2 * sizeof(double));
  const listed_rows<int64_t, Fold>& job;
  int64_t channels;

  STRIDA_INLINE static total* totals(const double* state) {
    return reinterpret_cast<total*>(const_cast<double*>(state));
  }

  STRIDA_INLINE void start(double* state) const { std::fill_n(totals(state), channels, total{}); }

  STRIDA_INLINE void add(double* state, const int64_t* row, int64_t slot) const {
    const int32_t member = job.lists.member(slot);
    for (int64_t c = 0; c < channels; ++c) totals(state)[c] += job.fold.term(row[c], slot, member);
  }

  STRIDA_INLINE void merge(double* state, const double* later) const {
    for (int64_t c = 0; c < channels; ++c) totals(state)[c] += totals(later)[c];
  }

  STRIDA_INLINE void finish(const double* state, int32_t count, int64_t* values,
                            [[maybe_unused]] int32_t* positions) const {
    for (int64_t c = 0; c < channels; ++c) {
      values[c] = job.fold.value(totals(state)[c], count);
      if constexpr (Fold::has_position)
        positions[c] = job.fold.position(totals(state)[c], job.rows.extent(0));
    }
  }
};

template <class T, class Fold>
struct fold_kernels {
  using state_rule = cached_state<T, Fold>;

  STRIDA_INLINE static void add_slots(const state_rule& rule, int64_t first, int64_t end,
                                      double* state) {
    const auto& [lists, rows, fold] = rule.job;
    const int64_t bytes = std::min<int64_t>(rule.channels * sizeof(T), 1024);
    const int64_t last = lists.first_slot(lists.count()) - 1;
    constexpr int64_t ahead = 12;
    for (int64_t slot = first; slot < end; ++slot) {
      prefetch_bytes(rows.data() + lists.member(std::min(slot + ahead, last)) * rows.stride(0),
                     bytes);
      rule.add(state, rows.data() + lists.member(slot) * rows.stride(0), slot);
    }
  }

  static void fold_part(const listed_rows<T, Fold>& given, int64_t part, double* state) {
    const listed_rows<T, Fold> job = given;
    const state_rule rule{job, job.rows.extent(1)};
    rule.start(state);
    add_slots(rule, part * part_slots, (part + 1) * part_slots, state);
  }

  static void fold_lists(const listed_rows<T, Fold>& given, int64_t first, int64_t end,
                         const per_worker<double>* parts, double* state, compute_t<T>* values,
                         int32_t* positions) {
    const listed_rows<T, Fold> job = given;
    const state_rule rule{job, job.rows.extent(1)};
    for (int64_t list = first; list < end; ++list) {
      int64_t slot = job.lists.first_slot(list);
      const int32_t count = job.lists.size(list);
      const int64_t stop = slot + count;
      rule.start(state);
      while (slot < stop) {
        const int64_t next = std::min((slot | (part_slots - 1)) + 1, stop);
        if (next - slot == part_slots) {
          rule.merge(state, parts->data + slot / part_slots * parts->pitch);
        } else {
          add_slots(rule, slot, next, state);
        }
        slot = next;
      }
      rule.finish(state, count, values, positions);
      values += rule.channels;
      if constexpr (Fold::has_position) positions += rule.channels;
    }
  }
};
