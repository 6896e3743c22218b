/// Each node knows, for each child, the point under it that is farthest from those chosen. A new
/// choice visits only the children whose boxes are nearer to it than that.
template <class R>
class farthest_search {
  using V = wide<R>;
  using tree = point_tree<R>;
  using index = typename tree::index;
  static constexpr int width = lanes<R>;

 public:
  /// `xyz` is the cloud, whose point `chosen` is finite.
  static void run(const tree& points, const R* xyz, int64_t chosen, int64_t count,
                  const farthest_state<R>& state, int32_t* out) {
    const farthest_search search{points, state};
    search.start(points.top, 0);
    for (int64_t i = 0; i < count; ++i) {
      out[i] = static_cast<int32_t>(chosen);
      const best next = search.update(probe<R>(xyz + 3 * chosen), points.top, 0);
      if (next.value <= 0)
        return std::fill(out + i + 1, out + count, static_cast<int32_t>(points.first_number()));
      chosen = next.number;
    }
  }

  const tree& points;
  const farthest_state<R>& state;

 private:
  using best = best_entry<R>;

  void start(int level, int64_t number) const {
    const int64_t at = points.level_begin[level] + number;
    for (int slot = 0; slot < tree::fan; ++slot) {
      const index first = state.numbers[at * tree::fan + slot] = points.nodes[at].first[slot];
      state.under[at * tree::fan + slot] = first == tree::unused ? 0 : infinity<R>;
      if (first == tree::unused) continue;
      const int64_t child = number * tree::fan + slot;
      if (level > 0) start(level - 1, child);
      for (int i = 0; level == 0 && i < tree::leaf_size; ++i) {
        state.own[child * tree::leaf_size + i] =
            points.leaves[child].indices[i] == tree::unused ? 0 : infinity<R>;
      }
    }
  }

  STRIDA_INLINE best update_leaf(const probe<R>& chosen, int64_t number) const {
    R* const own = state.own + number * tree::leaf_size;
    STRIDA_UNROLL
    for (int i = 0; i < tree::leaf_size; i += width)
      store(own + i, lesser(chosen.distances(points.leaves[number], i), load<V>(own + i)));
    return best_of(own, points.leaves[number].indices, tree::leaf_size);
  }

  best update(const probe<R>& chosen, int level, int64_t number) const {
    const int64_t at = points.level_begin[level] + number;
    R* const under = state.under + at * tree::fan;
    index* const numbers = state.numbers + at * tree::fan;
    unsigned left = 0;
    STRIDA_UNROLL
    for (int i = 0; i < tree::fan; i += width)
      left |= sign_bits(chosen.bounds(points.nodes[at], i) < load<V>(under + i)) << i;
    for (; left != 0; left &= left - 1) {
      const int slot = __builtin_ctz(left);
      const int64_t child = number * tree::fan + slot;
      const best found = level == 0 ? update_leaf(chosen, child) : update(chosen, level - 1, child);
      under[slot] = found.value;
      numbers[slot] = found.number;
    }
    return best_of(under, numbers, tree::fan);
  }
};
