// One head's channels at a pixel are a cell. Forward goes through tiles of queries; in backward a
// task owns one head of one image, and so that part of every gradient.

template <class R>
class attention_tasks {
 public:
  template <class Value>
  attention_tasks(context& ctx, const deformable_attention_op<R>& op, const Value& value,
                  const source<R, 6>& locations, const source<R, 5>& weights)
      : op_(op),
        locations_(locations),
        weights_(weights),
        channels_(value.extent(3)),
        pitch_(round_up(channels_, lanes<R>)),
        points_(weights.shape[3] * weights.shape[4]),
        queries_(std::clamp<int64_t>(1024 / std::max(points_, pitch_), 1, weights.shape[1])) {
    if constexpr (std::is_same_v<typename Value::value_type, R>) {
      if (value.stride(3) == 1 && pitch_ == channels_) {
        cells_ = value;
        return;
      }
    }
    const auto padded =
        temporary<R>(ctx, dims<4>{value.extent(0), value.extent(1), value.extent(2), pitch_});
    if (pitch_ != channels_) std::fill_n(padded.data(), padded.size(), R{});
    deposit(ctx, make_target(padded.slice(3, 0, channels_), false), value);
    cells_ = padded;
  }

  [[gnu::noinline]] void attend(context& ctx, const sink<R, 3>& out) const {
    const tiling<3> tasks({cells_.extent(0), cells_.extent(2), out.shape[1]}, {1, 1, queries_});
    const team crew(ctx, tasks.count(), 4 * points_ * product(out.shape));
    const auto scratch = crew.scratch<R>(queries_ * (3 * points_ + pitch_));
    crew.run([&](int worker, int64_t task) {
      const auto [at, size] = tasks[task];
      const query_tile tile = tile_at(scratch[worker], at[0], at[1], at[2], size[2]);
      std::fill_n(tile.rows.data(), size[2] * pitch_, R{});
      const R* const cells = cells_.data() + at[0] * cells_.stride(0) + at[1] * cells_.stride(2);
      const int64_t stride = cells_.stride(1);
      for (int64_t query = 0; query < size[2]; ++query) {
        for_each_batch<R>(
            [&](const auto& add) STRIDA_INLINE_LAMBDA {
              for_each_point(query, [&](int64_t level, int64_t point) STRIDA_INLINE_LAMBDA {
                const R attention = tile.weights.data()[point];
                const R* const xy = tile.locations.data() + 2 * point;
                op_.for_each_tap(level, xy[0], xy[1], [&](int64_t pixel, const auto& tap) {
                  add(pixel * stride, attention * tap.weight);
                });
              });
            },
            [&](const cell_taps<R>& taps) {
              gather_cells(cells, taps, channels_, tile.rows.data() + query * pitch_);
            });
      }
      out.write({at[0], at[2], at[1] * channels_}, tile.rows);
    });
  }

  /// A sink is null if its gradient is not wanted.
  [[gnu::noinline]] void differentiate(context& ctx, const source<R, 3>& upstream,
                                       const sink<R, 4>* d_value, const sink<R, 6>* d_locations,
                                       const sink<R, 5>* d_weights) const {
    const int64_t pixels = cells_.extent(1);
    const team crew(ctx, cells_.extent(0) * cells_.extent(2),
                    8 * points_ * product(upstream.shape));
    const auto scratch = crew.scratch<R>(queries_ * (3 * points_ + pitch_));
    const auto sums = crew.scratch<R>(pixels * pitch_);
    crew.run([&](int worker, int64_t task) {
      const int64_t image = task / cells_.extent(2);
      const int64_t head = task % cells_.extent(2);
      const R* const cells = cells_.data() + image * cells_.stride(0) + head * cells_.stride(2);
      std::fill_n(sums[worker], pixels * pitch_, R{});
      std::fill_n(scratch[worker], queries_ * pitch_, R{});
      for (int64_t first = 0; first < upstream.shape[1]; first += queries_) {
        const query_tile tile = tile_at(scratch[worker], image, head, first,
                                        std::min(queries_, upstream.shape[1] - first));
        upstream.fill({image, first, head * channels_}, tile.rows);
        for (int64_t query = 0; query < tile.rows.extent(1); ++query) {
          const R* const g = tile.rows.data() + query * pitch_;
          // Each point's gradients take the place of its inputs.
          for_each_point(query, [&](int64_t level, int64_t point) STRIDA_INLINE_LAMBDA {
            R& attention = tile.weights.data()[point];
            R* const xy = tile.locations.data() + 2 * point;
            typename deformable_attention_op<R>::point_gradient gradient;
            op_.for_each_tap(level, xy[0], xy[1], [&](int64_t pixel, const auto& tap) {
              add_to_cell(sums[worker] + pixel * pitch_, attention * tap.weight, g, pitch_);
              gradient.add(tap, attention, dot_cells(cells + pixel * cells_.stride(1), g, pitch_));
            });
            xy[0] = gradient.x;
            xy[1] = gradient.y;
            attention = gradient.attention;
          });
        }
        if (d_locations != nullptr && points_ > 0)
          d_locations->write({image, first, head, 0, 0, 0}, tile.locations);
        if (d_weights != nullptr && points_ > 0)
          d_weights->write({image, first, head, 0, 0}, tile.weights);
      }
      if (d_value != nullptr && pixels > 0)
        d_value->write({image, 0, head, 0},
                       view<R, 4>({}, sums[worker], {1, pixels, 1, channels_}, {0, pitch_, 0, 1}));
    });
  }

 private:
  /// Some queries of one head: a cell for each, and its points.
  struct query_tile {
    view<R, 3> rows;
    view<R, 6> locations;
    view<R, 5> weights;
  };

  query_tile tile_at(R* scratch, int64_t image, int64_t head, int64_t first, int64_t count) const {
    const dims<5>& all = weights_.shape;
    R* const points = scratch + queries_ * pitch_;
    const query_tile tile{
        {{}, scratch, {1, count, channels_}, {0, pitch_, 1}},
        dense_view(points, dims<6>{1, count, 1, all[3], all[4], 2}),
        dense_view(points + 2 * count * points_, dims<5>{1, count, 1, all[3], all[4]})};
    if (points_ == 0) return tile;
    locations_.fill({image, first, head, 0, 0, 0}, tile.locations);
    weights_.fill({image, first, head, 0, 0}, tile.weights);
    return tile;
  }

  /// Calls visit(level, the point's number in the tile).
  template <class Visit>
  STRIDA_INLINE void for_each_point(int64_t query, const Visit& visit) const {
    for (int64_t level = 0, point = query * points_; level < weights_.shape[3]; ++level) {
      for (const int64_t end = point + weights_.shape[4]; point < end; ++point) visit(level, point);
    }
  }

  const deformable_attention_op<R>& op_;
  const source<R, 6>& locations_;
  const source<R, 5>& weights_;
  view<const R, 4> cells_;
  int64_t channels_;
  int64_t pitch_;
  int64_t points_;   // of a query and a head
  int64_t queries_;  // in a tile
};

template <class R, class Out, class Epilogue, class Value, class Locations, class Weights>
void forward(context& ctx, const deformable_attention_op<R>& op,
             const destination<R, Out, Epilogue>& target, Value& value, Locations& locations,
             Weights& weights) {
  attention_tasks<R>(ctx, op, materialize(ctx, value),
                     make_source<R>(flatten(ctx, locations), locations.shape()),
                     make_source<R>(flatten(ctx, weights), weights.shape()))
      .attend(ctx, make_sink(target));
}

template <class R, class Upstream, class Targets, class Value, class Locations, class Weights>
void adjoint(context& ctx, const deformable_attention_op<R>& op, const dims<3>& shape,
             const Upstream& d_out, const Targets& targets, Value& value, Locations& locations,
             Weights& weights) {
  attention_tasks<R>(ctx, op, materialize(ctx, value),
                     make_source<R>(flatten(ctx, locations), locations.shape()),
                     make_source<R>(flatten(ctx, weights), weights.shape()))
      .differentiate(ctx, make_source<R>(d_out, shape), if_wanted(make_sink<R>(item<0>(targets))),
                     if_wanted(make_sink<R>(item<1>(targets))),
                     if_wanted(make_sink<R>(item<2>(targets))));
}
