// The sums and the extremes of integers. A list's state is one of the fold's own totals for each
// channel. It stays in the first cache, and takes one whole row at a time.

template <class Fold>
struct integer_kernels {
  using job_type = listed_rows<int64_t, Fold>;
  using total = typename Fold::total;
  static_assert(sizeof(total) == 2 * sizeof(double));

  static void fold_part(const job_type& job, int64_t part, double* state) {
    std::fill_n(totals(state), job.rows.extent(1), total{});
    add_slots(job, part * part_slots, (part + 1) * part_slots, totals(state));
  }

  static void fold_lists(const job_type& given, int64_t first, int64_t end,
                         const per_worker<double>* parts, double* state, int64_t* values,
                         [[maybe_unused]] int32_t* positions) {
    const job_type job = given;
    const int64_t channels = job.rows.extent(1);
    total* const sums = totals(state);
    for (int64_t list = first; list < end; ++list) {
      const int64_t begin = job.lists.first_slot(list);
      const int32_t count = job.lists.size(list);
      std::fill_n(sums, channels, total{});
      for_each_piece(
          begin, begin + count, *parts,
          [&](int64_t slot, int64_t stop) { add_slots(job, slot, stop, sums); },
          [&](double* part) {
            for (int64_t c = 0; c < channels; ++c) sums[c] += totals(part)[c];
          });
      for (int64_t c = 0; c < channels; ++c) {
        *values++ = job.fold.value(sums[c], count);
        if constexpr (Fold::has_position)
          *positions++ = job.fold.position(sums[c], job.rows.extent(0));
      }
    }
  }

 private:
  static total* totals(double* state) { return reinterpret_cast<total*>(state); }

  STRIDA_INLINE static void add_slots(const job_type& job, int64_t first, int64_t end,
                                      total* sums) {
    const auto& [lists, rows, fold] = job;
    const int64_t channels = rows.extent(1);
    const int64_t last = lists.first_slot(lists.count()) - 1;
    for (int64_t slot = first; slot < end; ++slot) {
      prefetch_bytes(row_ahead(rows, lists, slot, last),
                     std::min<int64_t>(channels, 128) * int64_t{sizeof(int64_t)});
      const int32_t member = lists.member(slot);
      const int64_t* const row = rows.data() + member * rows.stride(0);
      for (int64_t c = 0; c < channels; ++c) sums[c] += fold.term(row[c], slot, member);
    }
  }
};
