// For a loop over a list of rows that keeps a run of channels in registers.

/// The row in the slot a little after `slot`, or in the `last`, which is the one to prefetch.
template <class T>
STRIDA_INLINE const T* row_ahead(const view<const T, 2>& rows, const index_lists<>& lists,
                                 int64_t slot, int64_t last) {
  constexpr int64_t ahead = 16;
  return rows.data() + lists.member(std::min(slot + ahead, last)) * rows.stride(0);
}

/// `Vectors` vectors of channels, the last of which may hold only `count` of them.
template <int Vectors>
struct channel_run {
  static constexpr int vectors = Vectors;
  int64_t first;
  int64_t count;

  template <class V, class T>
  STRIDA_INLINE V read(const T* row, int vector) const {
    if constexpr (Vectors == 1) return load_up_to<V>(row + first, count);
    return load<V>(row + first + vector * lanes_of<V>);
  }

  /// Fetches this run of the `row_ahead`.
  template <class V, class T>
  STRIDA_INLINE void fetch_ahead(const view<const T, 2>& rows, const index_lists<>& lists,
                                 int64_t slot, int64_t last) const {
    prefetch_bytes(row_ahead(rows, lists, slot, last) + first, Vectors * lanes_of<V> * sizeof(T));
  }
};

/// The last run may overlap the one before.
template <class V, class Visit>
STRIDA_INLINE void for_each_channel_run(int64_t first, int64_t end, const Visit& visit) {
  constexpr int width = lanes_of<V>;
  if (end - first < width) return visit(channel_run<1>{first, end - first});
  for (; first + 8 * width <= end; first += 8 * width) visit(channel_run<8>{first, 0});
  for (; first + 4 * width <= end; first += 4 * width) visit(channel_run<4>{first, 0});
  for (; first + 2 * width <= end; first += 2 * width) visit(channel_run<2>{first, 0});
  for (; first < end; first += width) visit(channel_run<1>{std::min(first, end - width), width});
}
