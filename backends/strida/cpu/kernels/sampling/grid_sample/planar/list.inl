// Turns a chunk's coordinates into its table.

/// Writes one axis's part of the table, and returns the blocks' first pixels along it.
template <class R, int D, class V>
STRIDA_INLINE auto list_axis(const chunk_listing<R, D>& job, const sample_axis<R>& rule, int axis,
                             V coordinate, int64_t first, point_table<R, D>& table) {
  using ints = rebind<int32_t, V>;
  const int32_t length = job.frame.length[axis];
  const bool nearest = job.rule.nearest;
  const auto taps = linear_or_nearest(rule, coordinate, nearest);
  const V index = taps.index[0] - static_cast<R>(axis == D - 1 ? job.frame.slab_start : 0);
  const ints pixel =
      lesser(greater(to_int(index), ints{}), splat<ints>(std::max(length - (nearest ? 1 : 2), 0)));
  const V moved = index - __builtin_convertvector(pixel, V);
  const V none = splat<V>(-1);
  const auto in_order = moved == V{};
  if (nearest) {
    store(table.weight[axis][0] + first, in_order ? V{} : none);
    return pixel;
  }
  store(table.weight[axis][0] + first, in_order        ? taps.weight[0]
                                       : moved == none ? taps.weight[1]
                                                       : none);
  store(table.weight[axis][1] + first, length == 1      ? none
                                       : in_order       ? taps.weight[1]
                                       : moved == -none ? taps.weight[0]
                                                        : none);
  if (job.with_derivatives)
    store(table.derivative[axis] + first, in_order ? taps.derivative[1] : taps.derivative[0]);
  return pixel;
}

template <class R, int D>
void list_points(const chunk_listing<R, D>& given, point_table<R, D>& table, lookahead next) {
  using V = wide<R>;
  using words = rebind<std::uint32_t, V>;
  const chunk_listing<R, D> job = given;
  sample_axis<R> axes[D];
  std::copy_n(job.rule.axes, D, axes);
  for (int64_t first = 0; first < job.count; first += lanes<R>) {
    if (first % 16 == 0) next.step();
    V coordinate[D];
    if constexpr (D == 2) {
      if (job.pairs != nullptr) load_points(job.pairs + 2 * first, coordinate);
    }
    STRIDA_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      if (D != 2 || job.pairs == nullptr)
        coordinate[axis] = load<V>(table.coordinates[axis] + first);
    }
    auto corner = load_bits<words>(job.image_offset + first);
    const auto add_axis = [&](int axis) STRIDA_INLINE_LAMBDA {
      corner += as<words>(list_axis(job, axes[axis], axis, coordinate[axis], first, table)) *
                static_cast<unsigned>(job.frame.step[axis]);
    };
    add_axis(D - 1);
    if (job.skips_outside) {
      const V second = job.rule.nearest ? splat<V>(-1) : load<V>(table.weight[D - 1][1] + first);
      if (sign_bits(greater(load<V>(table.weight[D - 1][0] + first), second) >= V{}) == 0) continue;
    }
    STRIDA_UNROLL
    for (int axis = 0; axis < D - 1; ++axis) add_axis(axis);
    store_bits(table.corner + first, corner);
  }
  // A kernel's last vector reads on past the last point.
  std::fill_n(table.corner + job.count, 16, 0);
}
