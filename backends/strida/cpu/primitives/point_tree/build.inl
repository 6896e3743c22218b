// A cut finds its median among the coordinates alone, and then moves the points once, a vector at a
// time. They keep their order on each side, which is that of their indices.

template <class R>
class tree_builder {
  using tree = point_tree<R>;
  using index = typename tree::index;
  using V = wide<R>;
  static constexpr int width = lanes<R>;

 public:
  /// A worker takes whole clouds. If they are fewer than the threads, those share each in turn.
  static void run(context& ctx, const cloud_list<R>& clouds, const tree* trees) {
    int64_t largest = 0;
    for (int64_t cloud = 0; cloud < clouds.count; ++cloud)
      largest = std::max(largest, clouds.size(cloud));
    const int64_t pitch = odd_pitch<R>(largest + tree::leaf_size);
    const bool shares = clouds.count < ctx.threads;
    const team crew(ctx, clouds.count, shares ? 0 : 64 * clouds.rows);
    const auto scratch = crew.scratch<R>(2 * fields * pitch);
    crew.run([&](int worker, int64_t cloud) {
      const tree_builder builder(trees[cloud], {scratch[worker], pitch},
                                 clouds.point(clouds.first(cloud)), clouds.size(cloud));
      shares ? builder.cut_together(ctx) : builder.cut({0, builder.finite_});
      builder.enclose();
    });
  }

 private:
  static constexpr int fields = 4;  // x, y, z, and the index's bits

  struct stretch {
    int64_t first;
    int64_t count;
  };

  /// Lists the finite points, and fills their last leaf with spare places.
  tree_builder(const tree& own, pitched<R> memory, const R* xyz, int64_t size)
      : tree_(own), points_(memory), spare_{memory[fields], memory.pitch} {
    int64_t count = 0;
    for (int64_t i = 0; i < size; ++i, xyz += 3) {
      STRIDA_UNROLL
      for (int axis = 0; axis < 3; ++axis) memory[axis][count] = xyz[axis];
      store_bits(memory[3] + count, static_cast<index>(i));
      count += is_finite(xyz[0]) && is_finite(xyz[1]) && is_finite(xyz[2]) ? 1 : 0;
    }
    for (finite_ = count; count % tree::leaf_size != 0; ++count) {
      for (int axis = 0; axis < 3; ++axis) memory[axis][count] = infinity<R>;
      store_bits(memory[3] + count, tree::unused);
    }
  }

  /// The axis along which a sample is widest.
  STRIDA_INLINE int widest_axis(stretch part) const {
    const int64_t step = (part.count / (8 * width) + 1) * width;
    R widths[3];
    STRIDA_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const R* const values = points_[axis] + part.first;
      V low = load<V>(values + part.count - width), high = low;
      for (int64_t i = 0; i + width < part.count; i += step) {
        low = lesser(low, load<V>(values + i));
        high = greater(high, load<V>(values + i));
      }
      widths[axis] = -least_lane(-high) - least_lane(low);
    }
    return static_cast<int>(std::max_element(widths, widths + 3) - widths);
  }

  struct median {
    R value;
    int64_t ties;  // how many that equal it go before the cut
  };

  /// The value that `wanted` others come before. Both lists have room for `count` in whole vectors.
  STRIDA_INLINE static median select(const R* values, int64_t count, int64_t wanted, R* below,
                                     R* above) {
    for (int rounds = 0; rounds < 64; ++rounds) {
      const R a = values[count / 4], b = values[count / 2], c = values[count - 1 - count / 8];
      const R pivot = std::max(std::min(a, b), std::min(std::max(a, b), c));
      int64_t less = 0, more = 0;
      for (int64_t i = 0; i < count; i += width) {
        const V some = load<V>(values + i);
        const unsigned used = (1U << std::min<int64_t>(count - i, width)) - 1;
        const unsigned low = sign_bits(some < pivot) & used, high = sign_bits(some > pivot) & used;
        store(below + less, compress(some, low));
        store(above + more, compress(some, high));
        less += __builtin_popcount(low);
        more += __builtin_popcount(high);
      }
      const bool is_above = wanted >= count - more;
      if (wanted >= less && !is_above) return {pivot, wanted - less};
      wanted -= is_above ? count - more : 0;
      count = is_above ? more : less;
      values = is_above ? above : below;
    }
    return select_slowly(const_cast<R*>(values), count, wanted);
  }

  /// For values in an order that defeats the choice of pivots.
  [[gnu::noinline]] static median select_slowly(R* values, int64_t count, int64_t wanted) {
    std::nth_element(values, values + wanted, values + count);
    return {values[wanted], std::count(values, values + wanted, values[wanted])};
  }

  /// Parts a stretch of more than a leaf, and returns how many of its points come first.
  int64_t halve(stretch part) const {
    int64_t unit = tree::leaf_size;
    while (unit * tree::fan < part.count) unit *= tree::fan;
    const int64_t left = ceil_div(part.count, unit) / 2 * unit;
    const pitched<R> points = points_.from(part.first), spare = spare_.from(part.first);
    const R* const keys = points[widest_axis(part)];
    auto [pivot, ties] = select(keys, part.count, left, spare[0], spare[1]);
    int64_t before = 0, after = 0;
    for (int64_t i = 0; i < round_up(part.count, tree::leaf_size); i += width) {
      const V some = load<V>(keys + i);
      unsigned chosen = sign_bits(some < pivot);
      for (unsigned equal = ties > 0 ? sign_bits(some == pivot) : 0; equal != 0 && ties > 0;
           equal &= equal - 1, --ties)
        chosen |= equal & -equal;
      STRIDA_UNROLL
      for (int field = 0; field < fields; ++field) {
        const V values = load_bits<V>(points[field] + i);
        store_bits(points[field] + before, compress(values, chosen));
        store_bits(spare[field] + after, compress(values, chosen ^ ((1U << width) - 1)));
      }
      before += __builtin_popcount(chosen);
      after += width - __builtin_popcount(chosen);
    }
    for (int64_t i = 0; i < after; i += width) {
      STRIDA_UNROLL
      for (int field = 0; field < fields; ++field)
        store_bits(points[field] + left + i, load_bits<V>(spare[field] + i));
    }
    return left;
  }

  void cut(stretch part) const {
    if (part.count <= tree::leaf_size) return;
    const int64_t left = halve(part);
    cut({part.first, left});
    cut({part.first + left, part.count - left});
  }

  /// Goes down level by level, until each thread has a few stretches of its own.
  void cut_together(context& ctx) const {
    const workspace::scope scope(ctx.memory);
    const int64_t most = 4 * team::size_for(ctx, finite_, 4 * finite_);
    auto* const parts = ctx.memory.take<stretch>(2 * most);
    parts[0] = {0, finite_};
    int64_t count = 1;
    for (; count < most; count *= 2) {
      team(ctx, count, 4 * finite_).run([&](int, int64_t i) {
        const stretch part = parts[i];
        parts[i].count = part.count > tree::leaf_size ? halve(part) : part.count;
        parts[count + i] = {part.first + parts[i].count, part.count - parts[i].count};
      });
    }
    team(ctx, count, 16 * finite_).run([&](int, int64_t i) { cut(parts[i]); });
  }

  /// Gives a child the bounds of `Count` points or boxes.
  template <int Count>
  STRIDA_INLINE static void bound(const R (&low)[3][Count], const R (&high)[3][Count],
                                  const index (&numbers)[Count], typename tree::node& parent,
                                  int64_t slot) {
    using Ints = mask_t<V>;
    Ints first = splat<Ints>(tree::unused);
    V least[3], most[3];
    STRIDA_UNROLL
    for (int axis = 0; axis < 3; ++axis) most[axis] = -(least[axis] = splat<V>(infinity<R>));
    STRIDA_UNROLL
    for (int i = 0; i < Count; i += width) {
      const auto own = load_bits<Ints>(numbers + i);
      first = lesser(first, own);
      STRIDA_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        least[axis] = lesser(least[axis], load<V>(low[axis] + i));
        most[axis] =
            own != tree::unused ? greater(most[axis], load<V>(high[axis] + i)) : most[axis];
      }
    }
    parent.first[slot] = least_lane(first);
    STRIDA_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      parent.low[axis][slot] = least_lane(least[axis]);
      parent.high[axis][slot] = -least_lane(-most[axis]);
    }
  }

  void fill(typename tree::leaf& own, int64_t first) const {
    if (first >= finite_) {
      for (auto& values : own.xyz) std::fill_n(values, tree::leaf_size, infinity<R>);
      return void(std::fill_n(own.indices, tree::leaf_size, tree::unused));
    }
    for (int axis = 0; axis < 3; ++axis)
      std::memcpy(own.xyz[axis], points_[axis] + first, sizeof own.xyz[axis]);
    std::memcpy(own.indices, points_[3] + first, sizeof own.indices);
  }

  void enclose() const {
    for (int level = 0; level <= tree_.top; ++level) {
      const int64_t children = tree_.children(level);
      for (int64_t child = 0; child < round_up(children, tree::fan); ++child) {
        auto& parent = tree_.nodes[tree_.level_begin[level] + child / tree::fan];
        if (child >= children) {
          tree::clear(parent, child % tree::fan);
        } else if (level == 0) {
          auto& own = tree_.leaves[child];
          fill(own, child * tree::leaf_size);
          bound(own.xyz, own.xyz, own.indices, parent, child % tree::fan);
        } else {
          const auto& own = tree_.nodes[tree_.level_begin[level - 1] + child];
          bound(own.low, own.high, own.first, parent, child % tree::fan);
        }
      }
    }
  }

  const tree& tree_;
  pitched<R> points_;  // a row for each field
  pitched<R> spare_;
  int64_t finite_;
};
