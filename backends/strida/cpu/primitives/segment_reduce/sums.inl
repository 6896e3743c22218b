// A run of channels stays in registers while a block of a list's rows passes. The blocks of a
// longer list are added in double, so the error does not grow with its length.

template <class T, class R>
class sum_kernels {
 public:
  using job_type = listed_rows<T, floating_sum_fold<R>>;

  /// The state is a double for each channel, and then room for a block's sums.
  static void fold_part(const job_type& job, int64_t part, double* state) {
    std::fill_n(state, padded(job), 0.0);
    add_blocks(job, part * part_slots, (part + 1) * part_slots, state);
  }

  /// Writes dense rows. Those shorter than a vector spill into the next.
  static void fold_lists(const job_type& given, int64_t first, int64_t end,
                         const per_worker<double>* parts, double* state, R* values, int32_t*) {
    constexpr int64_t batch = 16;  // whose rows stay in the cache from one run to the next
    const int64_t channels = given.rows.extent(1);
    for (; first < end; first += batch, values += batch * channels) {
      const int64_t stop = std::min(first + batch, end);
      const auto sum = [&]<rows_are Kind>() {
        return sum_short_lists<Kind>(given, first, stop, values);
      };
      if (by_kind(given, given.lists.first_slot(first), given.lists.first_slot(stop), sum))
        continue;
      for (int64_t list = first; list < stop; ++list) {
        if (const int32_t count = given.lists.size(list); count > block) {
          fold_long_list(given, given.lists.first_slot(list), count, *parts, state,
                         values + (list - first) * channels);
        }
      }
    }
  }

 private:
  using V = wide<R>;
  static constexpr int block = 64;

  /// Rows that follow one another, as `segment_csr`'s do, are found without their list.
  enum class rows_are { weighted, listed, consecutive };

  /// Calls use<Kind>() for the rows in some slots.
  template <class Use>
  STRIDA_INLINE static auto by_kind(const job_type& job, int64_t first, int64_t end,
                                    const Use& use) {
    if (job.fold.weights != nullptr) return use.template operator()<rows_are::weighted>();
    using words = wide<std::uint32_t>;
    const int32_t* const members = job.lists.members.data();
    bool follow = end - first > lanes<int32_t> && end - first <= 16 * part_slots;
    for (int64_t next = first; follow && next + 1 < end; next += lanes<int32_t>) {
      const int32_t* const some = members + std::min(next, end - 1 - lanes<int32_t>);
      follow = sign_bits(load_bits<words>(some + 1) - load_bits<words>(some) != 1) == 0;
    }
    return follow ? use.template operator()<rows_are::consecutive>()
                  : use.template operator()<rows_are::listed>();
  }

  static int64_t padded(const job_type& job) {
    return round_up(job.rows.extent(1), state_channels);
  }

  /// The terms of a mean are scaled down, exactly, so that a block's sum cannot overflow.
  STRIDA_INLINE static R scale(const job_type& job) { return job.fold.averages ? R{1} / block : 1; }

  struct slot_places {
    int64_t last;   // slot of any list
    int64_t shift;  // from a slot to its row, if those are consecutive
  };

  template <rows_are Kind>
  STRIDA_INLINE static slot_places places_from(const job_type& job, int64_t slot) {
    return {job.lists.first_slot(job.lists.count()) - 1,
            Kind == rows_are::consecutive ? job.lists.member(slot) - slot : 0};
  }

  /// Writes the scaled sums, or with a `divisor` the means.
  template <rows_are Kind, class Run>
  STRIDA_INLINE static void sum_block(const job_type& job, Run run, int64_t first, int64_t end,
                                      slot_places place, int32_t divisor, R* to) {
    const R plain = scale(job);
    V sums[Run::vectors] = {};
    for (int64_t slot = first; slot < end; ++slot) {
      const T* row = job.rows.data();
      if constexpr (Kind == rows_are::consecutive) {
        row += (slot + place.shift) * job.rows.stride(0);
        fetch_in_streams<Run::vectors * lanes<R> * sizeof(T)>(row + run.first);
      } else {
        run.template fetch_ahead<V>(job.rows, job.lists, slot, place.last);
        row += job.lists.member(slot) * job.rows.stride(0);
      }
      const V weight = splat<V>(Kind == rows_are::weighted ? job.fold.weights[slot] : plain);
      STRIDA_UNROLL
      for (int i = 0; i < Run::vectors; ++i)
        sums[i] = multiply_add(weight, run.template read<V>(row, i), sums[i]);
    }
    if (divisor > 0) {
      STRIDA_UNROLL
      for (V& sum : sums) sum /= plain * static_cast<R>(divisor);
    }
    STRIDA_UNROLL
    for (int i = 0; i < Run::vectors; ++i) store(to + run.first + i * lanes<R>, sums[i]);
  }

  /// Says whether no list was longer than a block.
  template <rows_are Kind>
  [[gnu::noinline]] static bool sum_short_lists(const job_type& given, int64_t first, int64_t end,
                                                R* values) {
    const job_type job = given;
    const int64_t channels = job.rows.extent(1);
    const slot_places place = places_from<Kind>(job, job.lists.first_slot(first));
    bool are_short = true;
    for_each_channel_run<V>(0, channels, [&](auto run) STRIDA_INLINE_LAMBDA {
      for (int64_t list = first; list < end; ++list) {
        const int64_t begin = job.lists.first_slot(list);
        if (const int32_t count = job.lists.size(list); count <= block) [[likely]] {
          sum_block<Kind>(job, run, begin, begin + count, place,
                          job.fold.averages ? std::max(count, 1) : 0,
                          values + (list - first) * channels);
        } else {
          are_short = false;
        }
      }
    });
    return are_short;
  }

  template <rows_are Kind>
  [[gnu::noinline]] static void add_each_block(const job_type& given, int64_t first, int64_t end,
                                               double* totals) {
    const job_type job = given;
    const slot_places place = places_from<Kind>(job, first);
    R* const sums = reinterpret_cast<R*>(totals + padded(job));
    for (; first < end; first += block) {
      for_each_channel_run<V>(0, job.rows.extent(1), [&](auto run) STRIDA_INLINE_LAMBDA {
        sum_block<Kind>(job, run, first, std::min(first + block, end), place, 0, sums);
      });
      add_to(totals, sums, job.rows.extent(1));
    }
  }

  static void add_blocks(const job_type& job, int64_t first, int64_t end, double* totals) {
    by_kind(job, first, end,
            [&]<rows_are Kind>() { add_each_block<Kind>(job, first, end, totals); });
  }

  template <class Sum>
  STRIDA_INLINE static void add_to(double* totals, const Sum* sums, int64_t channels) {
    using W = wide<double>;
    for (int64_t c = 0; c < channels; c += lanes<double>)
      store(totals + c, load<W>(totals + c) + load<W>(sums + c));
  }

  [[gnu::noinline]] static void fold_long_list(const job_type& job, int64_t begin, int32_t count,
                                               const per_worker<double>& parts, double* totals,
                                               R* values) {
    const int64_t channels = job.rows.extent(1);
    std::fill_n(totals, padded(job), 0.0);
    for_each_piece(
        begin, begin + count, parts,
        [&](int64_t slot, int64_t stop) { add_blocks(job, slot, stop, totals); },
        [&](const double* part) { add_to(totals, part, channels); });
    const double divisor = job.fold.averages ? static_cast<double>(count) / block : 1;
    for (int64_t c = 0; c < channels; c += lanes<double>) {
      const auto total = load<wide<double>>(totals + c);
      store_up_to(values + c, job.fold.averages ? total / divisor : total, channels - c);
    }
  }
};
