/// One point, against a vector of a tree's points or boxes.
template <class R>
struct probe {
  using V = wide<R>;
  using tree = point_tree<R>;

  V xyz[3];

  STRIDA_INLINE explicit probe(const R* point)
      : xyz{splat<V>(point[0]), splat<V>(point[1]), splat<V>(point[2])} {}

  STRIDA_INLINE V distances(const typename tree::leaf& leaf, int first) const {
    return squared_length(load<V>(leaf.xyz[0] + first) - xyz[0],
                          load<V>(leaf.xyz[1] + first) - xyz[1],
                          load<V>(leaf.xyz[2] + first) - xyz[2]);
  }

  /// No point under a child is nearer than this.
  STRIDA_INLINE V bounds(const typename tree::node& node, int first) const {
    V gaps[3];
    STRIDA_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      gaps[axis] = greater(greater(load<V>(node.low[axis] + first) - xyz[axis],
                                   xyz[axis] - load<V>(node.high[axis] + first)),
                           V{});
    }
    return squared_length(gaps[0], gaps[1], gaps[2]);
  }

  /// Nor is any farther than this.
  STRIDA_INLINE V far_bounds(const typename tree::node& node, int first) const {
    V spans[3];
    STRIDA_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      spans[axis] = greater(load<V>(node.high[axis] + first) - xyz[axis],
                            xyz[axis] - load<V>(node.low[axis] + first));
    }
    return squared_length(spans[0], spans[1], spans[2]);
  }
};
