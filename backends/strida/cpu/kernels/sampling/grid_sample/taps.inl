// Turns a chunk of the grid into a table of taps, a vector of points at a time.

template <class R, int Taps>
struct tap_group {
  static constexpr int size = lanes<R>;
  using ints = vec<int32_t, size>;
  alignas(vector_bytes) R weight[2][Taps][size];  // x, then y
  int32_t corner[size];                           // the offset of the first tap, or `irregular`
  int32_t index[2][Taps][size];
  R derivative[2][Taps][size];

  /// Returns which points have that tap within `length`, and gives its offset from `first_row` on.
  STRIDA_INLINE ints locate(int tap, const int32_t (&length)[2], const int32_t (&stride)[2],
                            int32_t first_row, ints& offset) const {
    using words = rebind<std::uint32_t, ints>;
    const auto x = load_bits<words>(index[0][tap % Taps]);
    const auto y = load_bits<words>(index[1][tap / Taps]) - unsigned(first_row);
    offset = as<ints>(x * unsigned(stride[0]) + y * unsigned(stride[1]));
    return (x < unsigned(length[0])) & (y < unsigned(length[1]));
  }

  /// Gives each tap's weight, row by row.
  STRIDA_INLINE void multiply_weights(R (&products)[Taps * Taps][size]) const {
    using V = wide<R>;
    STRIDA_UNROLL
    for (int tap = 0; tap < Taps * Taps; ++tap)
      store(products[tap], Taps == 1
                               ? splat<V>(1)
                               : load<V>(weight[0][tap % Taps]) * load<V>(weight[1][tap / Taps]));
  }
};

/// Calls visit(group, coordinates) for each vector of points. The last point fills the last vector.
template <class R, class Visit>
STRIDA_INLINE void for_each_point_vector(const R* pairs, int64_t count, const Visit& visit) {
  constexpr int size = lanes<R>;
  R last[2 * size];
  for (int64_t first = 0; first < count; first += size) {
    const R* from = pairs + 2 * first;
    if (first + size > count) [[unlikely]] {
      for (int64_t lane = 0; lane < size; ++lane) {
        __builtin_memcpy(last + 2 * lane, from + 2 * std::min(lane, count - first - 1),
                         2 * sizeof(R));
      }
      from = last;
    }
    wide<R> coordinate[2];
    load_points(from, coordinate);
    visit(first / size, coordinate);
  }
}

template <bool Derivatives, class R, int Taps>
[[gnu::noinline]] void fill_taps(const grid_sample_op<R>& op, const corner_layout& where,
                                 const R* pairs, int64_t count, void* table) {
  auto* const groups = static_cast<tap_group<R, Taps>*>(table);
  using ints = typename tap_group<R, Taps>::ints;
  using words = rebind<std::uint32_t, ints>;
  const sample_axis<R> axes[2] = {op.axes[0], op.axes[1]};
  const corner_layout layout = where;
  for_each_point_vector(
      pairs, count, [&](int64_t number, const wide<R>(&coordinate)[2]) STRIDA_INLINE_LAMBDA {
        tap_group<R, Taps>& group = groups[number];
        words corner{};
        ints outside{};  // by its sign
        STRIDA_UNROLL
        for (int axis = 0; axis < 2; ++axis) {
          const auto taps = taps_of<Taps>(axes[axis], coordinate[axis]);
          const auto first = as<words>(to_int(taps.index[0]));
          STRIDA_UNROLL
          for (int k = 0; k < Taps; ++k) {
            const auto index = Taps == 4 ? as<words>(to_int(taps.index[k])) : first + unsigned(k);
            if constexpr (Taps == 4) outside |= index != first + unsigned(k);
            store_bits(group.index[axis][k], index);
            if constexpr (Taps > 1) store(group.weight[axis][k], taps.weight[k]);
            if constexpr (Derivatives) store(group.derivative[axis][k], taps.derivative[k]);
          }
          outside |= as<ints>(first | (static_cast<unsigned>(axes[axis].length - Taps) - first));
          corner += first * static_cast<unsigned>(layout.stride[axis]);
        }
        outside |= as<ints>(corner) > layout.last_corner;
        store_bits(group.corner, outside < 0 ? splat<ints>(irregular) : as<ints>(corner));
      });
}
