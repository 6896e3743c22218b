// The vector form of `extreme_fold`. A run of channels stays in registers while a list's rows pass.
// The state of a piece of a hot segment is a row of its values, and then a row of their positions.

template <class T, class R, nans Nans, ties Ties>
struct extreme_kernels {
  using fold = extreme_fold<R, Nans, Ties>;
  using job_type = listed_rows<T, fold>;

  static void fold_part(const job_type& job, int64_t part, double* state) {
    fold_piece(job, part * part_slots, (part + 1) * part_slots, state);
  }

  /// Writes dense rows, whose last vector may spill into the next. With no `parts` it folds a
  /// piece, whose value, where no row wins, must not win the merge either.
  [[gnu::noinline]] static void fold_lists(const job_type& given, int64_t first, int64_t end,
                                           const per_worker<double>* parts, double* state,
                                           R* values, int32_t* positions) {
    const job_type job = given;
    const constants with(job, parts == nullptr ? job.fold.oriented(fold::worst) : 0);
    const int64_t channels = job.rows.extent(1);
    const int64_t last = job.lists.first_slot(job.lists.count()) - 1;
    for (int64_t list = first; list < end; ++list) {
      const int64_t begin = job.lists.first_slot(list);
      const int64_t stop = begin + job.lists.size(list);
      const auto fold_run = [&]<class Run>(Run run) STRIDA_INLINE_LAMBDA {
        total best[Run::vectors];
        STRIDA_UNROLL
        for (total& each : best)
          each = {begin < stop ? with.floor : flip_sign(V{}, with.sign), with.none};
        for (int64_t slot = begin; slot < stop; ++slot) {
          run.template fetch_ahead<V>(job.rows, job.lists, slot, last);
          const int32_t member = job.lists.member(slot);
          const T* const row = job.rows.data() + member * job.rows.stride(0);
          STRIDA_UNROLL
          for (int i = 0; i < Run::vectors; ++i)
            with.offer(best[i], run.template read<V>(row, i), splat<places>(member));
        }
        STRIDA_UNROLL
        for (int i = 0; i < Run::vectors; ++i)
          write({with.result(best[i].value), best[i].row}, values, positions,
                run.first + i * lanes<R>);
      };
      if (stop - begin >= part_slots && parts != nullptr) [[unlikely]] {
        merge_pieces(given, begin, stop, *parts, state, values, positions);
      } else {
        for_each_channel_run<V>(0, channels, fold_run);
      }
      values += channels;
      if constexpr (fold::has_position) positions += channels;
    }
  }

 private:
  using V = wide<R>;
  using places = mask_t<V>;

  struct total {
    V value;  // with its sign flipped, if the least wins
    places row;
  };

  struct constants {
    places sign;
    places none;
    V floor;
    V otherwise;  // the result where all the rows were skipped

    STRIDA_INLINE constants(const job_type& job, R if_skipped)
        : sign(sign_of(splat<V>(job.fold.reverses() ? -1 : 1))),
          none(splat<places>(job.rows.extent(0))),
          floor(splat<V>(job.fold.floor_at_zero ? 0 : fold::worst)),
          otherwise(splat<V>(if_skipped)) {}

    STRIDA_INLINE void offer(total& best, V value, places row) const {
      value = flip_sign(value, sign);
      auto wins = value > best.value;
      if constexpr (!fold::skips) {
        wins |= ((value != value) & (best.value == best.value)) |
                ((value == best.value) & (best.row == none));
      }
      if constexpr (fold::has_position) best.row = wins ? row : best.row;
      // `greater` keeps an old NaN, and the mask's ones make a new one.
      best.value = greater(value, best.value);
      if constexpr (!fold::skips) best.value = as<V>(as<places>(best.value) | (value != value));
    }

    /// The bits are compared, so that this also holds under -ffast-math.
    STRIDA_INLINE V result(V best) const {
      if constexpr (!fold::skips) return best;
      return as<places>(best) != as<places>(splat<V>(fold::worst)) ? flip_sign(best, sign)
                                                                   : otherwise;
    }
  };

  STRIDA_INLINE static total read(const R* values, const int32_t* positions, int64_t c) {
    return {load<V>(values + c), fold::has_position ? load<places>(positions + c) : places{}};
  }

  STRIDA_INLINE static void write(const total& best, R* values, int32_t* positions, int64_t c) {
    store(values + c, best.value);
    if constexpr (fold::has_position)
      store_bits(positions + c, __builtin_convertvector(best.row, rebind<int32_t, V>));
  }

  STRIDA_INLINE static std::pair<R*, int32_t*> rows_in(double* state, int64_t channels) {
    R* const values = reinterpret_cast<R*>(state);
    return {values, reinterpret_cast<int32_t*>(values + round_up(channels, state_channels))};
  }

  static void fold_piece(job_type job, int64_t first, int64_t end, double* state) {
    const int32_t bounds[] = {static_cast<int32_t>(first), static_cast<int32_t>(end)};
    job.lists.begin = dense_view(&bounds[0], dims<1>{2});
    const auto [values, positions] = rows_in(state, job.rows.extent(1));
    fold_lists(job, 0, 1, nullptr, nullptr, values, positions);
  }

  /// For a hot segment, whose whole parts are folded already. The results' rows hold the totals.
  [[gnu::noinline]] static void merge_pieces(const job_type& job, int64_t slot, int64_t stop,
                                             const per_worker<double>& parts, double* state,
                                             R* values, int32_t* positions) {
    const constants with(job, 0);
    const int64_t channels = job.rows.extent(1);
    for (int64_t c = 0; c < channels; c += lanes<R>)
      write({with.floor, with.none}, values, positions, c);
    for (int64_t next = 0; slot < stop; slot = next) {
      next = std::min((slot | (part_slots - 1)) + 1, stop);
      const bool is_part = next - slot == part_slots;
      if (!is_part) fold_piece(job, slot, next, state);
      const auto piece =
          rows_in(is_part ? parts.data + slot / part_slots * parts.pitch : state, channels);
      for (int64_t c = 0; c < channels; c += lanes<R>) {
        total best = read(values, positions, c);
        const total later = read(piece.first, piece.second, c);
        with.offer(best, later.value, later.row);
        write({next < stop ? best.value : with.result(best.value), best.row}, values, positions, c);
      }
    }
  }
};
