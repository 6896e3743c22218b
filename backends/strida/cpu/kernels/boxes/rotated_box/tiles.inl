// Box coding, a vector of boxes at a time.

#include <strida/ops/boxes/rotated_box.inl>

template <class R>
STRIDA_INLINE void load_boxes(const view<const R, 3>& tile, int64_t first, int64_t count,
                              wide<R> (&box)[5]) {
  STRIDA_UNROLL
  for (int field = 0; field < 5; ++field) {
    box[field] = load_up_to<wide<R>>(tile.data() + field * tile.stride(1) + first, count - first);
  }
}

template <class R>
STRIDA_INLINE void store_boxes(const view<R, 3>& tile, int64_t first, const wide<R> (&box)[5]) {
  STRIDA_UNROLL
  for (int field = 0; field < 5; ++field)
    store(tile.data() + field * tile.stride(1) + first, box[field]);
}

template <class Operator, class R>
[[gnu::noinline]] void code_tile(Operator op, view<const R, 3> anchors, view<const R, 3> others,
                                 view<R, 3> out) {
  const int64_t count = out.extent(0) * out.extent(2);
  for (int64_t first = 0; first < count; first += lanes<R>) {
    wide<R> anchor[5], other[5], result[5];
    load_boxes(anchors, first, count, anchor);
    load_boxes(others, first, count, other);
    code_boxes(op, anchor, other, result);
    store_boxes(out, first, result);
  }
}

template <class Operator, class R>
[[gnu::noinline]] void code_tile_adjoint(Operator op, view<const R, 3> anchors,
                                         view<const R, 3> others, view<const R, 3> upstream,
                                         view<R, 3> d_anchors, view<R, 3> d_others) {
  const int64_t count = anchors.extent(0) * anchors.extent(2);
  for (int64_t first = 0; first < count; first += lanes<R>) {
    wide<R> anchor[5], other[5], g[5], d_anchor[5], d_other[5];
    load_boxes(anchors, first, count, anchor);
    load_boxes(others, first, count, other);
    load_boxes(upstream, first, count, g);
    code_boxes_adjoint(op, anchor, other, g, d_anchor, d_other);
    store_boxes(d_anchors, first, d_anchor);
    store_boxes(d_others, first, d_other);
  }
}
