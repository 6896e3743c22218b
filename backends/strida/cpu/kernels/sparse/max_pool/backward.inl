// Each input gathers from its outputs, with lanes across the channels.

/// `found` holds each output's maxima, or as integers, the rows that won them.
template <class T, class Found, class G, class R>
[[gnu::noinline]] void route_gradient(const index_lists<>& outputs_of, view<const T, 2> values,
                                      view<const Found, 2> found, view<const G, 2> upstream,
                                      box<2> part, R* out) {
  using V = wide<R>;
  const index_lists<> lists = outputs_of;
  const int64_t end = part.origin[0] + part.shape[0];
  const int64_t last = lists.first_slot(end) - 1;
  for (int64_t row = part.origin[0]; row < end; ++row, out += part.shape[1]) {
    const T* const input = &values(row, 0);
    const auto sum_run = [&]<class Run>(Run run) STRIDA_INLINE_LAMBDA {
      V sum[Run::vectors] = {};
      for (int64_t slot = lists.first_slot(row);
           slot < lists.end_slot(row) && lists.member(slot) < found.extent(0); ++slot) {
        run.template fetch_ahead<V>(found, lists, slot, last);
        run.template fetch_ahead<V>(upstream, lists, slot, last);
        const Found* const best = found.data() + lists.member(slot) * found.stride(0);
        const G* const g = upstream.data() + lists.member(slot) * upstream.stride(0);
        STRIDA_UNROLL
        for (int i = 0; i < Run::vectors; ++i) {
          mask_t<V> earns;
          if constexpr (floating<Found>) {
            // A NaN is the maximum of any window.
            const V own = run.template read<V>(input, i);
            earns = (own == run.template read<V>(best, i)) | (own != own);
          } else {
            earns = run.template read<mask_t<V>>(best, i) == splat<mask_t<V>>(row);
          }
          sum[i] += keep(earns, run.template read<V>(g, i));
        }
      }
      STRIDA_UNROLL
      for (int i = 0; i < Run::vectors; ++i)
        store(out + run.first - part.origin[1] + i * lanes<R>, sum[i]);
    };
    for_each_channel_run<V>(part.origin[1], part.origin[1] + part.shape[1], sum_run);
  }
}
