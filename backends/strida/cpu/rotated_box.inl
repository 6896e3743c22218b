// Box coding, a vector of boxes at a time.

#include <strida/ops/boxes/rotated_box.inl>

/// A worker's tiles of (batches, 5, boxes), in which each field is a contiguous row.
template <class R>
class box_tiles {
 public:
  box_tiles(context& ctx, const dims<3>& shape, int arrays)
      : tiles_(shape, {std::max<int64_t>(tile_boxes / shape[2], 1), 5, tile_boxes}),
        crew_(ctx, ceil_div(tiles_.count(), tiles_per_task), 8 * product(shape)),
        scratch_(crew_.scratch<R>(arrays * 5 * tile_boxes)) {}

  /// Calls visit(origin, tile), where tile(i) is the scratch tile for array i.
  template <class Visit>
  void run(const Visit& visit) const {
    crew_.run([&](int worker, int64_t task) {
      const int64_t end = std::min((task + 1) * tiles_per_task, tiles_.count());
      for (int64_t index = task * tiles_per_task; index < end; ++index) {
        const box<3> part = tiles_[index];
        visit(part.origin, [&](int array) {
          return view<R, 3>({}, scratch_[worker] + array * 5 * tile_boxes, part.shape,
                            {part.shape[2], tile_boxes, 1});
        });
      }
    });
  }

 private:
  static constexpr int64_t tile_boxes = 2048 / sizeof(R) - 16;
  static constexpr int64_t tiles_per_task = 8;
  tiling<3> tiles_;
  team crew_;
  per_worker<R> scratch_;
};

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

inline constexpr unsigned any_field_stride = 1U << 1U;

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

template <std::derived_from<box_coder> Operator, class R, class Out, class Epilogue, class Anchors,
          class Other>
void forward(context& ctx, const Operator& op, const destination<R, Out, Epilogue>& target,
             Anchors& anchor_node, Other& other_node) {
  const auto out = make_sink(target);
  const auto anchors = make_source<R>(flatten(ctx, anchor_node), out.shape);
  const auto others = make_source<R>(flatten(ctx, other_node), out.shape);
  box_tiles<R>(ctx, out.shape, 3).run([&](const dims<3>& origin, const auto& tile) {
    code_tile(op, anchors.read(origin, tile(0), any_field_stride),
              others.read(origin, tile(1), any_field_stride), tile(2));
    out.write(origin, tile(2));
  });
}

template <template <class> class Operator, class R, class Upstream, class Targets, class Anchors,
          class Other>
  requires std::derived_from<Operator<R>, box_coder>
void adjoint(context& ctx, const Operator<R>& op, const dims<3>& shape, const Upstream& d_out,
             const Targets& targets, Anchors& anchor_node, Other& other_node) {
  const auto upstream = make_source<R>(d_out, shape);
  const auto anchors = make_source<R>(flatten(ctx, anchor_node), shape);
  const auto others = make_source<R>(flatten(ctx, other_node), shape);
  const auto d_anchors = make_sink<R>(item<0>(targets));
  const auto d_others = make_sink<R>(item<1>(targets));
  box_tiles<R>(ctx, shape, 5).run([&](const dims<3>& origin, const auto& tile) {
    code_tile_adjoint(op, anchors.read(origin, tile(0), any_field_stride),
                      others.read(origin, tile(1), any_field_stride),
                      upstream.read(origin, tile(2), any_field_stride), tile(3), tile(4));
    d_anchors.write(origin, tile(3));
    d_others.write(origin, tile(4));
  });
}
