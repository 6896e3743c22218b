// Forward goes through tiles of one head's queries. In backward a task owns one head of one image,
// and so that part of every gradient.

template <class R>
class attention_tasks {
 public:
  attention_tasks(context& ctx, const deformable_attention_op<R>& op, const attention_inputs<R>& in)
      : op_(op),
        locations_(in.locations),
        weights_(in.weights),
        shape_(in.value.shape),
        channels_(in.value.shape[3]),
        pitch_(pads(in) ? round_up(channels_, lanes<R>) : channels_),
        points_(weights_.shape[3] * weights_.shape[4]),
        queries_(std::clamp<int64_t>(2048 / std::max(points_, pitch_), 1, weights_.shape[1])),
        zeros_(ctx.memory.take<R>(pitch_)) {
    std::fill_n(zeros_, pitch_, R{});
    list_points(ctx);
    // Among the other heads' pixels, one head's would use only a few of the cache's sets.
    const dims<4>& shape = in.value.shape;
    const bool is_readable = in.value.memory != nullptr ||
                             (in.format != value_format::computed && pitch_ % lanes<R> == 0);
    if (is_readable && in.value.strides[3] == 1 && pitch_ == channels_ && !read_often(in)) {
      format_ = in.format;
      hold(in.value.address({}), in.value.strides, in.value.element_bytes());
      return;
    }
    const auto by_head = temporary<R>(ctx, dims<4>{shape[0], shape[2], shape[1], pitch_});
    if (pitch_ != channels_) std::fill_n(by_head.data(), by_head.size(), R{});
    const view<R, 4> padded = by_head.permute({0, 2, 1, 3});
    if (product(shape) > 0) in.value.fill(ctx, {}, padded.slice(3, 0, channels_));
    hold(reinterpret_cast<const std::byte*>(padded.data()), padded.strides(), sizeof(R));
  }

  [[gnu::noinline]] void attend(context& ctx, const sink<R, 3>& out) const {
    const auto kernel = chosen([]<class Channels, class T>(kinds<Channels, T>) {
      return attend_to_level<Channels, T, R>;
    });
    const tiling<3> tasks({shape_[0], shape_[2], out.shape[1]}, {1, 1, queries_});
    const team crew(ctx, tasks.count(), 4 * points_ * product(out.shape));
    const auto scratch = crew.scratch<R>(queries_ * (3 * points_ + pitch_));
    crew.run([&](int worker, int64_t task) {
      const box<3> job = tasks[task];
      const dims<3>& at = job.origin;
      const query_tile tile = tile_at(scratch[worker], at[0], at[1], at[2], job.shape[2]);
      std::fill_n(tile.rows.data(), job.shape[2] * pitch_, R{});
      for (int64_t level = 0; level < weights_.shape[3]; ++level) {
        const int64_t first = level * weights_.shape[4];
        kernel(op_.levels[level], points_of(tile), tile.locations.data() + 2 * first,
               tile.weights.data() + first, values_of(at[0], at[1]), tile.rows.data());
      }
      out.write({at[0], at[2], at[1] * channels_}, tile.rows);
    });
  }

  [[gnu::noinline]] void differentiate(context& ctx, const source<R, 3>& upstream,
                                       const attention_gradients<R>& d) const {
    const auto kernel = chosen([]<class Channels, class T>(kinds<Channels, T>) {
      return differentiate_level<Channels, T, R>;
    });
    const int64_t pixels = shape_[1];
    const team crew(ctx, shape_[0] * shape_[2], 8 * points_ * product(upstream.shape));
    const auto scratch = crew.scratch<R>(queries_ * (3 * points_ + pitch_));
    const auto gradients = crew.scratch<R>((1 + pixels) * pitch_);
    crew.run([&](int worker, int64_t task) {
      const int64_t image = task / shape_[2];
      const int64_t head = task % shape_[2];
      R* const sums = gradients[worker] + pitch_;
      std::fill_n(gradients[worker], (1 + pixels) * pitch_, R{});
      std::fill_n(scratch[worker], queries_ * (3 * points_ + pitch_), R{});
      for (int64_t query = 0; query < upstream.shape[1]; query += queries_) {
        const query_tile tile = tile_at(scratch[worker], image, head, query,
                                        std::min(queries_, upstream.shape[1] - query));
        upstream.fill({image, query, head * channels_}, tile.rows);
        for (int64_t level = 0; level < weights_.shape[3]; ++level) {
          const int64_t first = level * weights_.shape[4];
          kernel(op_.levels[level], points_of(tile), tile.locations.data() + 2 * first,
                 tile.weights.data() + first, values_of(image, head), tile.rows.data(), sums);
        }
        if (d.locations != nullptr && points_ > 0)
          d.locations->write({image, query, head, 0, 0, 0}, tile.locations);
        if (d.weights != nullptr && points_ > 0)
          d.weights->write({image, query, head, 0, 0}, tile.weights);
      }
      if (d.value != nullptr && pixels > 0)
        d.value->write({image, 0, head, 0},
                       view<R, 4>({}, sums, {1, pixels, 1, channels_}, {0, pitch_, 0, 1}));
    });
  }

 private:
  template <class Channels, class T>
  struct kinds {};

  /// The kernel for the channels' vectors and the values' format.
  template <class Kernel>
  auto chosen(const Kernel& kernel) const {
    if constexpr (std::same_as<R, float>) {
      if (format_ == value_format::half) return kernel(kinds<wide<R>, half>{});
      if (format_ == value_format::bfloat16) return kernel(kinds<wide<R>, bfloat16>{});
    }
    return pitch_ % lanes<R> == 0 ? kernel(kinds<wide<R>, R>{}) : kernel(kinds<vec<R, 1>, R>{});
  }

  void hold(const std::byte* values, const dims<4>& strides, int64_t element_bytes) {
    values_ = values;
    for (int axis = 0; axis < 3; ++axis) steps_[axis] = strides[axis] * element_bytes;
  }

  static bool read_often(const attention_inputs<R>& in) {
    return in.weights.shape[1] * in.weights.shape[3] * in.weights.shape[4] > in.value.shape[1];
  }

  /// Padding a few channels multiplies the memory, and pays only if it is read often.
  static bool pads(const attention_inputs<R>& in) {
    return in.value.shape[3] > 4 || (in.value.shape[3] > 2 && read_often(in));
  }

  /// Some queries of one head: a row for each, and its points.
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
        dense_view(points + 2 * queries_ * points_, dims<5>{1, count, 1, all[3], all[4]})};
    if (points_ == 0) return tile;
    locations_.fill({image, first, head, 0, 0, 0}, tile.locations);
    weights_.fill({image, first, head, 0, 0}, tile.weights);
    return tile;
  }

  /// The lists for the first level serve the others too, from their own first point on.
  void list_points(context& ctx) {
    const int64_t each = weights_.shape[4];
    const int64_t count = round_up(queries_ * each, lanes<R>);
    position_ = ctx.memory.take<int32_t>(count);
    query_ = ctx.memory.take<int32_t>(count);
    for (int64_t i = 0; i < count; ++i) {
      query_[i] = static_cast<int32_t>(i / each % queries_);
      position_[i] = static_cast<int32_t>(query_[i] * points_ + i % each);
    }
  }

  level_points points_of(const query_tile& tile) const {
    return {position_, query_, tile.rows.extent(1) * weights_.shape[4]};
  }

  head_pixels values_of(int64_t image, int64_t head) const {
    return {values_ + image * steps_[0] + head * steps_[2], steps_[1], pitch_,
            reinterpret_cast<const std::byte*>(zeros_)};
  }

  const deformable_attention_op<R>& op_;
  const source<R, 6>& locations_;
  const source<R, 5>& weights_;
  dims<4> shape_;  // of the values
  const std::byte* values_ = nullptr;
  dims<3> steps_;  // in bytes
  value_format format_ = value_format::computed;
  int64_t channels_;
  int64_t pitch_;
  int64_t points_;   // of a query and a head
  int64_t queries_;  // in a tile
  R* zeros_;
  int32_t* position_ = nullptr;
  int32_t* query_ = nullptr;
};

template <class R>
void attend(context& ctx, const deformable_attention_op<R>& op, const attention_inputs<R>& in,
            const sink<R, 3>& out) {
  attention_tasks<R>(ctx, op, in).attend(ctx, out);
}

template <class R>
void differentiate_attention(context& ctx, const deformable_attention_op<R>& op,
                             const attention_inputs<R>& in, const source<R, 3>& upstream,
                             const attention_gradients<R>& gradients) {
  attention_tasks<R>(ctx, op, in).differentiate(ctx, upstream, gradients);
}
