// Turns a chunk's coordinates into its table.

/// One axis of a frame, in the form that the loop over points wants.
template <class R>
struct frame_axis {
  sample_axis<R> rule;
  R first;  // the least and the greatest pixel at which a block may start
  R last;
  R reach;  // from a block's start to where its second pixel has no weight
  unsigned step;

  /// Writes this axis's part of the table, and returns its part of the blocks' offsets.
  template <bool Nearest, int D, class V>
  STRIDA_INLINE auto list(V coordinate, int axis, bool with_derivatives, int64_t at,
                          point_table<R, D>& table) const {
    const V none = splat<V>(-1);
    V slope;
    V u = position_of(rule, coordinate, slope);
    if (Nearest) u = rint(u);
    const auto pixel = to_int(lesser(greater(u, splat<V>(first)), splat<V>(last)));
    const V start = __builtin_convertvector(pixel, V), t = u - start;
    if (Nearest) {
      store(table.weight[axis][0] + at, t == V{} ? V{} : none);
    } else {
      // Each weight is a tent, which is below zero beyond its pixel's neighbours. A point on a
      // pixel has no tap before it.
      store(table.weight[axis][0] + at, t < R{1} ? lesser(R{1} - t, u - (start - R{1})) : none);
      store(table.weight[axis][1] + at, t < reach ? lesser(t, R{2} - t) : none);
      if (with_derivatives)
        store(table.derivative[axis] + at, ((t >= V{}) & (t < R{1})) ? slope : -slope);
    }
    return as<rebind<std::uint32_t, V>>(pixel) * step;
  }
};

/// `Plain` knows the commonest case, in which the loop has no branch.
template <bool Nearest, bool Plain, class R, int D>
[[gnu::noinline]] void list_vectors(const chunk_listing<R, D>& given, point_table<R, D>& table,
                                    lookahead next) {
  using V = wide<R>;
  using words = rebind<std::uint32_t, V>;
  const chunk_listing<R, D> job = given;
  frame_axis<R> axes[D];
  STRIDA_UNROLL
  for (int axis = 0; axis < D; ++axis) {
    const int32_t start = axis == D - 1 ? job.frame.slab_start : 0, length = job.frame.length[axis];
    axes[axis] = {job.rule.axes[axis], static_cast<R>(start),
                  static_cast<R>(start + std::max(length - (Nearest ? 1 : 2), 0)),
                  length > 1 ? R{2} : lowest<R>, static_cast<unsigned>(job.frame.step[axis])};
    if (Plain) axes[axis].rule.padding = padding::zeros;
  }
  const unsigned slab_offset = static_cast<unsigned>(job.frame.slab_start) * axes[D - 1].step;
  const bool has_pairs = D == 2 && (Plain || job.pairs != nullptr);
  for (int64_t first = 0; first < job.count; first += lanes<R>) {
    if (first % 32 == 0) next.step();
    V coordinate[D];
    if constexpr (D == 2) {
      if (has_pairs) load_points(job.pairs + 2 * first, coordinate);
    }
    STRIDA_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      if (!has_pairs) coordinate[axis] = load<V>(table.coordinates[axis] + first);
    }
    auto corner = load_bits<words>(job.image_offset + first) - slab_offset;
    const auto add_axis = [&](int axis) STRIDA_INLINE_LAMBDA {
      corner += axes[axis].template list<Nearest>(coordinate[axis], axis,
                                                  !Plain && job.with_derivatives, first, table);
    };
    add_axis(D - 1);
    if (!Plain && job.skips_outside) {
      const V second = Nearest ? splat<V>(-1) : load<V>(table.weight[D - 1][1] + first);
      if (sign_bits(greater(load<V>(table.weight[D - 1][0] + first), second) >= V{}) == 0) continue;
    }
    STRIDA_UNROLL
    for (int axis = 0; axis < D - 1; ++axis) add_axis(axis);
    store_bits(table.corner + first, corner);
  }
}

template <class R, int D>
void list_points(const chunk_listing<R, D>& job, point_table<R, D>& table, lookahead next) {
  const bool is_plain = job.rule.axes[0].padding == padding::zeros && !job.with_derivatives &&
                        !job.skips_outside && (D != 2 || job.pairs != nullptr);
  if (job.rule.nearest) {
    list_vectors<true, false>(job, table, next);
  } else {
    (is_plain ? list_vectors<false, true, R, D> : list_vectors<false, false, R, D>)(job, table,
                                                                                    next);
  }
  // A kernel's last vector reads on past the last point.
  std::fill_n(table.corner + job.count, 16, 0);
}
