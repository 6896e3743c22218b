#include <strida/ops/boxes/soft_nms.inl>

/// Each node knows, for each child, the bounds of the boxes under it and the best of them. A pick
/// visits only the children that it overlaps, and those that lead to the picked box.
template <class R>
class soft_picks {
  using V = wide<R>;
  using Ints = mask_t<V>;
  using tree = point_tree<R>;
  using index = typename tree::index;

 public:
  /// Returns how many it has picked, and one more if it ran out of room.
  static int64_t run(const soft_nms_problem<R>& problem, const tree& centres,
                     const scored_tree<R>& state) {
    const soft_picks picks{problem, centres, state};
    best_entry<R> next = picks.start(centres.top, 0);
    // A threshold of 0 reaches boxes that lie apart too.
    const bool reaches_all = problem.method == soft_nms_method::naive && problem.threshold == 0;
    int64_t picked = 0;
    for (; next.number != tree::unused && picked < problem.out.capacity; ++picked) {
      const int64_t place = state.places[next.number];
      auto& leaf = state.leaves[place / tree::leaf_size];
      problem.write(picked, next.number, leaf.scores[place % tree::leaf_size]);
      leaf.rows[place % tree::leaf_size] = tree::unused;
      R fields[4];
      problem.read(next.number, fields);
      // The first pick also drops the boxes that began below the least score.
      const pick one{
          {splat<V>(fields[0]), splat<V>(fields[1]), splat<V>(fields[2]), splat<V>(fields[3])},
          next.number,
          reaches_all || picked == 0};
      next = picks.update(one, centres.top, 0);
    }
    return picked + (next.number != tree::unused ? 1 : 0);
  }

  const soft_nms_problem<R>& problem;
  const tree& centres;
  const scored_tree<R>& state;

 private:
  struct pick {
    V box[4];
    index row;
    bool visits_all;
  };

  static void enclose(R (&bounds)[4][tree::fan], int slot, const R (&box)[4]) {
    for (int field = 0; field < 4; ++field)
      bounds[field][slot] = field < 2 ? formula::lesser(box[field], bounds[field][slot])
                                      : formula::greater(box[field], bounds[field][slot]);
  }

  best_entry<R> start(int level, int64_t number) const {
    const int64_t at = centres.level_begin[level] + number;
    auto& node = state.nodes[at];
    for (int slot = 0; slot < tree::fan; ++slot) {
      for (int field = 0; field < 4; ++field)
        node.bounds[field][slot] = field < 2 ? infinity<R> : -infinity<R>;
      best_entry<R> best{-infinity<R>, tree::unused};
      const int64_t child = number * tree::fan + slot;
      if (centres.nodes[at].first[slot] != tree::unused)
        best = level == 0 ? start_leaf(child, node.bounds, slot) : start(level - 1, child);
      for (int i = 0; level > 0 && best.number != tree::unused && i < tree::fan; ++i) {
        const auto& below = state.nodes[centres.level_begin[level - 1] + child].bounds;
        enclose(node.bounds, slot, {below[0][i], below[1][i], below[2][i], below[3][i]});
      }
      node.ranks[slot] = best.value;
      node.rows[slot] = best.number;
    }
    return best_of(node.ranks, node.rows, tree::fan);
  }

  best_entry<R> start_leaf(int64_t number, R (&bounds)[4][tree::fan], int slot) const {
    auto& leaf = state.leaves[number];
    R ranks[tree::leaf_size];
    for (int i = 0; i < tree::leaf_size; ++i) {
      const index row = leaf.rows[i] = centres.leaves[number].indices[i];
      R box[4] = {};
      leaf.scores[i] = 0;
      ranks[i] = -infinity<R>;
      if (row != tree::unused) {
        problem.read(row, box);
        enclose(bounds, slot, box);
        ranks[i] = formula::rank_of_score(leaf.scores[i] = problem.scores[row]);
        state.places[row] = static_cast<int32_t>(number * tree::leaf_size + i);
      }
      for (int field = 0; field < 4; ++field) leaf.boxes[field][i] = box[field];
    }
    return best_of(ranks, leaf.rows, tree::leaf_size);
  }

  template <int Count>
  STRIDA_INLINE static void load_boxes(const R (&fields)[4][Count], int first, V (&boxes)[4]) {
    STRIDA_UNROLL
    for (int field = 0; field < 4; ++field) boxes[field] = load<V>(fields[field] + first);
  }

  STRIDA_INLINE best_entry<R> update_leaf(const pick& one, int64_t number) const {
    auto& leaf = state.leaves[number];
    R ranks[tree::leaf_size];
    for (int i = 0; i < tree::leaf_size; i += lanes<R>) {
      V boxes[4];
      load_boxes(leaf.boxes, i, boxes);
      const V scores = load<V>(leaf.scores + i) * decay(problem, one.box, boxes);
      const Ints rows = load_bits<Ints>(leaf.rows + i);
      const Ints gone = (scores < problem.min_score) | (rows == tree::unused);
      // Scores that are gone would fall on, and subnormal numbers are slow.
      store(leaf.scores + i, keep(~gone, scores));
      store_bits(leaf.rows + i, gone ? splat<Ints>(tree::unused) : rows);
      store(ranks + i, gone ? splat<V>(-infinity<R>) : rank_of_score(scores));
    }
    return best_of(ranks, leaf.rows, tree::leaf_size);
  }

  best_entry<R> update(const pick& one, int level, int64_t number) const {
    auto& node = state.nodes[centres.level_begin[level] + number];
    const V offset = splat<V>(problem.offset);
    unsigned left = 0;
    for (int i = 0; i < tree::fan; i += lanes<R>) {
      V bounds[4];
      load_boxes(node.bounds, i, bounds);
      const Ints rows = load_bits<Ints>(node.rows + i);
      const Ints overlaps = (shared_length(one.box, bounds, 0, offset) > V{}) &
                            (shared_length(one.box, bounds, 1, offset) > V{});
      left |= sign_bits((rows != tree::unused) &
                        (one.visits_all ? ~Ints{} : overlaps | (rows == one.row)))
              << i;
    }
    for (; left != 0; left &= left - 1) {
      const int slot = __builtin_ctz(left);
      const int64_t child = number * tree::fan + slot;
      const best_entry<R> found =
          level == 0 ? update_leaf(one, child) : update(one, level - 1, child);
      node.ranks[slot] = found.value;
      node.rows[slot] = found.number;
    }
    return best_of(node.ranks, node.rows, tree::fan);
  }
};
