/// How many rows early a loop fetches those that it reads in no order.
inline constexpr int64_t rows_ahead = 12;

/// Fills `part` of the values' gradient, as dense rows. The last may spill into the tile's slack.
template <class R>
void gradient_rows(const capped_lists<host_space>& lists, const int32_t* owners, const R* upstream,
                   int64_t channels, bool averages, const int32_t* winners, box<2> part, R* tile) {
  using V = wide<R>;
  for (int64_t row = part.origin[0]; row < part.origin[0] + part.shape[0];
       ++row, tile += part.shape[1]) {
    const int64_t later = std::max(owners[std::min(row + rows_ahead, lists.slots() - 1)], 0);
    prefetch_bytes(upstream + later * channels + part.origin[1],
                   part.shape[1] * int64_t{sizeof(R)});
    const int64_t group = owners[row];
    const int64_t first = group * channels + part.origin[1];
    const V share = splat<V>(averages && group >= 0 ? R{1} / static_cast<R>(lists.size(group)) : 1);
    for (int64_t c = 0; c < part.shape[1]; c += lanes<R>) {
      V value = group >= 0 ? share * load_up_to<V>(upstream + first + c, part.shape[1] - c) : V{};
      if (winners != nullptr && group >= 0) {
        const auto rows = load_up_to<mask_t<V>>(winners + first + c, part.shape[1] - c);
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
    const int64_t later = std::min(i + rows_ahead, end - 1);
    prefetch_bytes(b + second[later] * channels, channels * int64_t{sizeof(R)});
    if (first[later] != first[std::max(later - 1, begin)])
      prefetch_bytes(a + first[later] * channels, channels * int64_t{sizeof(R)});
    const R* const left = a + first[i] * channels;
    const R* const right = b + second[i] * channels;
    V sum{};
    int64_t c = 0;
    for (; c + lanes<R> <= channels; c += lanes<R>)
      sum = multiply_add(load<V>(left + c), load<V>(right + c), sum);
    if (c < channels) {
      sum = multiply_add(load_up_to<V>(left + c, channels - c),
                         load_up_to<V>(right + c, channels - c), sum);
    }
    dots[i] = sum_lanes(sum);
  }
}
