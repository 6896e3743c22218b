/// Finds the k points that come first by (rank, index). The rank is the distance, or in a ball, 0.
template <class R, bool InBall, list_form Form>
class neighbour_search {
  using V = wide<R>;
  using Ints = mask_t<V>;
  using tree = point_tree<R>;
  using index = typename tree::index;
  static constexpr int width = lanes<R>;

 public:
  /// Writes the indices, and returns how many there are.
  static int64_t run(const tree& points, const neighbours_op<R>& op, const R* query, int64_t k,
                     neighbour_memory<R> memory, int32_t* out) {
    neighbour_search search(points, op, query, k, memory);
    search.visit(points.top, 0);
    return Form == list_form::collected ? search.collected_.write(out) : search.write(out);
  }

 private:
  STRIDA_INLINE neighbour_search(const tree& points, const neighbours_op<R>& op, const R* query,
                                 int64_t k, neighbour_memory<R> memory)
      : at_(query), points_(points), op_(op), k_(k), collected_(memory.long_list, k) {
    if constexpr (Form == list_form::in_order) clear(memory.short_list);
    if constexpr (Form == list_form::one_vector) {
      const Ints before = first_lanes<V>(width - k);
      few_ranks_ = before ? splat<V>(-1) : splat<V>(infinity<R>);
      few_indices_ = before ? splat<Ints>(-1) : splat<Ints>(tree::unused);
    }
  }

  STRIDA_INLINE void clear(R* memory) {
    ranks_ = memory + width;
    indices_ = ranks_ + round_up(k_, width) + width;
    // What lies before the list comes before everything.
    ranks_[-1] = -1;
    store_bits(indices_ - 1, index{-1});
    for (int64_t i = 0; i < k_; i += width) {
      store(ranks_ + i, splat<V>(infinity<R>));
      store_bits(indices_ + i, splat<Ints>(tree::unused));
    }
  }

  STRIDA_INLINE int64_t write(int32_t* out) const {
    if constexpr (Form == list_form::one_vector) {
      for (int64_t i = 0; i < k_; ++i) out[i] = static_cast<int32_t>(few_indices_[width - k_ + i]);
      return k_ - __builtin_popcount(sign_bits(few_indices_ == tree::unused));
    } else {
      for (int64_t i = 0; i < size_; ++i)
        out[i] = static_cast<int32_t>(load_bits<index>(indices_ + i));
      return size_;
    }
  }

  STRIDA_INLINE static Ints comes_before(V rank, Ints number, V other_rank, Ints other) {
    if constexpr (InBall) {
      return number < other;
    } else {
      return (rank < other_rank) | ((rank == other_rank) & (number < other));
    }
  }

  /// Which of these distances, or bounds, are in reach and would enter the list.
  STRIDA_INLINE Ints contend(V distances, Ints numbers) const {
    return (distances < splat<V>(op_.outer)) &
           comes_before(distances, numbers, splat<V>(worst_rank_), splat<Ints>(worst_index_));
  }

  STRIDA_INLINE bool contends(R rank, index number) const {
    return InBall ? number < worst_index_
                  : rank < worst_rank_ || (rank == worst_rank_ && number < worst_index_);
  }

  /// Every later entry moves up, a vector at a time.
  STRIDA_INLINE void insert(R distance, index number) {
    const V rank = splat<V>(distance);
    const Ints own = splat<Ints>(number);
    size_ += size_ < k_ ? 1 : 0;
    for (int64_t i = (size_ - 1) & -width; i >= 0; i -= width) {
      const V ranks[] = {load<V>(ranks_ + i - 1), load<V>(ranks_ + i)};
      const Ints numbers[] = {load_bits<Ints>(indices_ + i - 1), load_bits<Ints>(indices_ + i)};
      const Ints shifts = comes_before(rank, own, ranks[0], numbers[0]);
      const Ints yields = comes_before(rank, own, ranks[1], numbers[1]);
      if (!InBall) store(ranks_ + i, shifts ? ranks[0] : (yields ? rank : ranks[1]));
      store_bits(indices_ + i, shifts ? numbers[0] : (yields ? own : numbers[1]));
      // In a short list, stopping early would only be a branch to mispredict.
      if (k_ > 4 * width && shifts[0] == 0) break;
    }
    worst_rank_ = ranks_[k_ - 1];
    worst_index_ = load_bits<index>(indices_ + k_ - 1);
  }

  /// The same for a list that ends with its vector. An entry that does not contend changes nothing.
  STRIDA_INLINE void insert_among_few(R distance, index number) {
    const V rank = splat<V>(distance);
    const Ints own = splat<Ints>(number);
    const Ints yields = comes_before(rank, own, few_ranks_, few_indices_);
    const auto moved = [&]<class Lanes>(Lanes first, Lanes rest) STRIDA_INLINE_LAMBDA {
      return shuffle<across_granules<shift_up>>(first, rest);
    };
    const Ints shifts = moved(Ints{}, yields);
    few_ranks_ = shifts ? moved(few_ranks_, few_ranks_) : (yields ? rank : few_ranks_);
    few_indices_ = shifts ? moved(few_indices_, few_indices_) : (yields ? own : few_indices_);
    worst_rank_ = few_ranks_[width - 1];
    worst_index_ = few_indices_[width - 1];
  }

  /// The bits of distances are in the order of the distances.
  STRIDA_INLINE void collect(R distance, index number) {
    collected_.offer(InBall ? 0 : bit_cast<order_key_t<R>>(distance), number);
    if (!collected_.has_limit()) return;
    worst_rank_ = bit_cast<R>(collected_.limit_key());
    worst_index_ = collected_.limit();
  }

  /// Hands out the lanes of some vectors, the most promising first, until the rest cannot contend.
  template <int Count>
  struct promises {
    static constexpr index done = highest<index>;
    Ints order[Count / width];

    /// The lane rides in the low bits, where it also puts repeated points in the order of their
    /// indices.
    STRIDA_INLINE void set(int first, Ints enters, Ints promise) {
      order[first / width] =
          enters ? (promise & -Count) | (iota<Ints>() + first) : splat<Ints>(done);
    }

    /// -1 once no promise is as good as `worst`.
    STRIDA_INLINE int64_t next(index worst) {
      Ints least = order[0];
      for (int part = 1; part < Count / width; ++part) least = lesser(least, order[part]);
      const index best = least_lane(least);
      if (best == done || (best & -Count) > worst) return -1;
      for (Ints& each : order) each = each == best ? splat<Ints>(done) : each;
      return best & (Count - 1);
    }
  };

  STRIDA_INLINE index worst_promise() const {
    return InBall ? worst_index_ : bit_cast<index>(worst_rank_);
  }

  STRIDA_INLINE void scan(const typename tree::leaf& leaf) {
    R distances[tree::leaf_size];
    promises<tree::leaf_size> nearest;
    unsigned left = 0;
    STRIDA_UNROLL
    for (int i = 0; i < tree::leaf_size; i += width) {
      const V found = at_.distances(leaf, i);
      Ints enters = contend(found, load_bits<Ints>(leaf.indices + i));
      if (InBall) enters &= (found >= splat<V>(op_.inner)) | (found == V{});
      store(distances + i, found);
      nearest.set(i, enters, as<Ints>(found));
      left |= sign_bits(enters) << i;
    }
    if constexpr (Form == list_form::one_vector) {
      for (int64_t i = 0; left != 0 && (i = nearest.next(worst_promise())) >= 0; left &= left - 1)
        insert_among_few(distances[i], leaf.indices[i]);
    } else {
      // One that no longer contends falls off the end of the list.
      for (; left != 0; left &= left - 1) {
        const int i = __builtin_ctz(left);
        Form == list_form::collected ? collect(distances[i], leaf.indices[i])
                                     : insert(distances[i], leaf.indices[i]);
      }
    }
  }

  /// The most promising child comes first, so that it can rule out the others.
  void visit(int level, int64_t number) {
    const typename tree::node& node = points_.nodes[points_.level_begin[level] + number];
    R bounds[tree::fan];
    promises<tree::fan> children;
    STRIDA_UNROLL
    for (int i = 0; i < tree::fan; i += width) {
      const V nearest = at_.bounds(node, i);
      const Ints first = load_bits<Ints>(node.first + i);
      store(bounds + i, nearest);
      Ints enters = contend(nearest, first);
      if (InBall && op_.inner > 0)
        enters &= (at_.far_bounds(node, i) >= splat<V>(op_.inner)) | (nearest == V{});
      children.set(i, enters, InBall ? first : as<Ints>(nearest));
    }
    for (int64_t slot = 0; (slot = children.next(worst_promise())) >= 0;) {
      const int64_t child = number * tree::fan + slot;
      // A kept tree comes from the caller, and may name any child.
      if (!contends(bounds[slot], node.first[slot]) || child >= points_.children(level)) continue;
      level == 0 ? scan(points_.leaves[child]) : visit(level - 1, child);
    }
  }

  probe<R> at_;
  const tree& points_;
  const neighbours_op<R>& op_;
  int64_t k_;
  best_values<R> collected_;
  R* ranks_ = nullptr;
  R* indices_ = nullptr;  // their bits
  int64_t size_ = 0;
  V few_ranks_{};
  Ints few_indices_{};
  R worst_rank_ = infinity<R>;
  index worst_index_ = tree::unused;
};

/// Adds the points in reach under a node to `found`, until that is `most`.
template <class R>
int64_t count_under(const point_tree<R>& points, const probe<R>& at, R outer, int level,
                    int64_t number, int64_t found, int64_t most) {
  using tree = point_tree<R>;
  const typename tree::node& node = points.nodes[points.level_begin[level] + number];
  unsigned left = 0;
  STRIDA_UNROLL
  for (int i = 0; i < tree::fan; i += lanes<R>) left |= sign_bits(at.bounds(node, i) < outer) << i;
  for (; left != 0 && found < most; left &= left - 1) {
    const int slot = __builtin_ctz(left);
    if (node.first[slot] == tree::unused) continue;
    const int64_t child = number * tree::fan + slot;
    if (level > 0) found = count_under(points, at, outer, level - 1, child, found, most);
    for (int i = 0; level == 0 && i < tree::leaf_size; i += lanes<R>)
      found += __builtin_popcount(sign_bits(at.distances(points.leaves[child], i) < outer));
  }
  return std::min(found, most);
}

template <class R>
int64_t count_neighbours(const point_tree<R>& points, const R* query, R outer, int64_t most) {
  return count_under(points, probe<R>(query), outer, points.top, 0, 0, most);
}
