// Overlaps of one box with a vector of boxes.

#include <strida/ops/boxes/overlap.inl>

/// Prepared boxes, in groups that give each field as one vector.
template <class R, class Kind>
class box_list {
 public:
  using scalars = R[Kind::fields];
  using vectors = wide<R>[Kind::fields];

  /// The elements of memory that `count` boxes take.
  static int64_t room_for(int64_t count) { return round_up(count, lanes<R>) * Kind::fields; }

  explicit box_list(R* memory) : memory_(memory) {}

  int64_t size() const { return size_; }

  void push_back(const scalars& box) {
    const int64_t lane = size_ % lanes<R>;
    R* const group = memory_ + (size_++ - lane) * Kind::fields;
    for (int field = 0; field < Kind::fields; ++field) {
      // The spare lanes repeat a box, so they change no answer.
      if (lane == 0) store(group + field * lanes<R>, splat<wide<R>>(box[field]));
      group[field * lanes<R> + lane] = box[field];
    }
  }

  /// `first` is a multiple of the lanes.
  STRIDA_INLINE void load_group(int64_t first, vectors& group) const {
    STRIDA_UNROLL
    for (int field = 0; field < Kind::fields; ++field)
      group[field] = load<wide<R>>(memory_ + first * Kind::fields + field * lanes<R>);
  }

  STRIDA_INLINE static void repeat(const scalars& box, vectors& group) {
    STRIDA_UNROLL
    for (int field = 0; field < Kind::fields; ++field) group[field] = splat<wide<R>>(box[field]);
  }

  /// Whether any box from number `first` on overlaps `box` by more than `threshold`.
  [[gnu::noinline]] bool overlaps(const Kind& kind, const scalars& box, int64_t first,
                                  R threshold) const {
    vectors one;
    repeat(box, one);
    for (first -= first % lanes<R>; first < size_; first += lanes<R>) {
      vectors group;
      load_group(first, group);
      if (sign_bits(may_overlap(kind, group, one)) != 0 &&
          sign_bits(overlap(kind, group, one) > threshold) != 0)
        return true;
    }
    return false;
  }

  /// Writes the overlaps with `count` boxes from number `first` on, in whole vectors.
  [[gnu::noinline]] void write_overlaps(Kind kind, const scalars& box, int64_t first, int64_t count,
                                        R* out) const {
    vectors one;
    repeat(box, one);
    for (int64_t done = 0; done < count; done += lanes<R>) {
      vectors group;
      load_group(first + done, group);
      const bool apart =
          !std::is_same_v<Kind, upright_boxes> && sign_bits(may_overlap(kind, one, group)) == 0;
      store(out + done, apart ? wide<R>{} : overlap(kind, one, group));
    }
  }

  /// Writes, for `count` boxes from number `first` on, whether they hold a point, in whole vectors.
  [[gnu::noinline]] void write_holders(const R* point, int64_t first, int64_t count,
                                       int32_t* out) const {
    for (int64_t done = 0; done < count; done += lanes<R>)
      store(out + done, to_int(holders(point, first + done)) & 1);
  }

  /// The first box that holds a point, or -1.
  [[gnu::noinline]] int32_t first_holder(const R* point) const {
    for (int64_t first = 0; first < size_; first += lanes<R>) {
      if (const unsigned found = sign_bits(holders(point, first)); found != 0)
        return static_cast<int32_t>(first + __builtin_ctz(found));
    }
    return -1;
  }

  /// A bit for each box that holds a point, of at most 64 from number `first` on.
  [[gnu::noinline]] uint64_t holder_bits(const R* point, int64_t first) const {
    const int64_t count = std::min<int64_t>(size_ - first, 64);
    uint64_t bits = 0;
    for (int64_t done = 0; done < count; done += lanes<R>)
      bits |= uint64_t{sign_bits(holders(point, first + done))} << done;
    return bits & (~uint64_t{0} >> (64 - count));
  }

 private:
  STRIDA_INLINE mask_t<wide<R>> holders(const R* point, int64_t first) const {
    vectors group;
    load_group(first, group);
    return contains(group, splat<wide<R>>(point[0]), splat<wide<R>>(point[1]),
                    splat<wide<R>>(point[2]));
  }

  R* memory_;
  int64_t size_ = 0;
};
