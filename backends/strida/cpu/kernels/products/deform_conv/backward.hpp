#pragma once

// A task owns a span of the input's channels in some of the images, and so adds to their gradient
// alone. The offsets' gradient is summed over the spans, and the weights' over the sets of images.
// Both depend only on the shapes.

#include <strida/cpu/kernels/products/deform_conv/tiles.hpp>
#include <strida/cpu/primitives/rows.hpp>

namespace strida::detail::STRIDA_CPU {

inline int64_t work_of(const deform_conv_op& op) {
  const auto samples = static_cast<double>(product(op.shape_for_each_tap(1))) *
                       static_cast<double>(op.channels_in_offset_group());
  return static_cast<int64_t>(
      std::min(samples * (1 + static_cast<double>(op.filters_in_group()) / 32), 1e15));
}

template <class R>
class deform_backward {
 public:
  deform_backward(context& ctx, const deform_inputs<R>& given, const source<R, 4>& upstream,
                  const deform_gradients<R>& wanted)
      : op_(given.op),
        given_(given),
        upstream_(upstream),
        wanted_(wanted),
        layout_{op_},
        kernels_(matrix_kernels<R>::of(ctx)),
        sampling_{ctx},
        positions_(product(op_.positions())),
        blocks_(choose_blocks(op_)),
        sets_(std::min(blocks_.count(0), ceil_div(16, blocks_.count(1)))),
        span_(blocks_.tile()[1]),
        pixel_pitch_(round_up(span_, column_unit<R> / 2)),
        columns_pitch_(odd_pitch<R>(span_ + column_unit<R>)),
        upstream_pitch_(odd_pitch<R>(std::min(op_.groups, ceil_div(span_ - 1, op_.weight[1]) + 1) *
                                     layout_.group_pitch)),
        filters_pitch_(odd_pitch<R>(op_.input[1] + column_unit<R>)),
        from_upstream_(pairs_in_step(ctx, {upstream_pitch_, columns_pitch_})),
        from_columns_(pairs_in_step(ctx, {columns_pitch_, upstream_pitch_})),
        filters_(take_zeros<R>(ctx, needs_columns_gradient()
                                        ? op_.taps() * op_.filters_in_group() * filters_pitch_
                                        : 0)),
        weight_sums_(take_zeros<R>(ctx, wanted.weight != nullptr ? sets_ * layout_.size : 0)),
        sample_gradients_(ctx.memory.take<R>(needs_offset_or_mask()
                                                 ? (blocks_.count(1) + op_.offset_groups - 1) *
                                                       op_.taps() * 3 * positions_
                                                 : 0)) {
    const int64_t tap_pitch = op_.filters_in_group() * filters_pitch_;
    for (int64_t group = 0; group < op_.groups && needs_columns_gradient(); ++group) {
      fill_group(ctx, given, group,
                 {{},
                  filters_ + group * op_.weight[1],
                  layout_.of_group(nullptr, 0).shape(),
                  {filters_pitch_, 1, op_.weight[3] * tap_pitch, tap_pitch}});
    }
  }

  void run(context& ctx) const {
    const team crew(ctx, sets_ * blocks_.count(1), 2 * work_of(op_));
    // Pixel -1 comes first, and vectors may be read past the last pixel's last channel.
    const int64_t before = round_up(pixel_pitch_, column_unit<R>);
    const int64_t size =
        before + blocks_.tile()[0] * plane_size(op_.input) * pixel_pitch_ + column_unit<R>;
    const auto pixels = crew.scratch<R>(needs_input() ? size : before);
    const auto sums = crew.scratch<R>(wanted_.input != nullptr ? size : before);
    const auto upstream = crew.scratch<R>(tile_positions * upstream_pitch_);
    const auto columns =
        crew.scratch<R>(2 * tile_positions * columns_pitch_);  // and their gradient
    const auto samples = crew.scratch<deformed_samples<R>>(1);
    crew.run([&](int worker, int64_t task) {
      const int64_t set = task / blocks_.count(1);
      const tile_memory memory{{pixels[worker] + before, pixel_pitch_},
                               {sums[worker] + before, pixel_pitch_},
                               upstream[worker],
                               columns[worker],
                               *samples[worker],
                               weight_sums_ + (wanted_.weight != nullptr ? set * layout_.size : 0)};
      std::fill_n(pixels[worker], needs_input() ? size : 0, R{});
      std::fill_n(memory.upstream, tile_positions * upstream_pitch_, R{});
      std::fill_n(memory.columns, 2 * tile_positions * columns_pitch_, R{});
      for (int64_t row = set; row < blocks_.count(0); row += sets_) {
        const box<2> block = blocks_[row * blocks_.count(1) + task % blocks_.count(1)];
        const dims<4> origin{block.origin[0], block.origin[1], 0, 0};
        const dims<4> shape{block.shape[0], block.shape[1], op_.input[2], op_.input[3]};
        if (needs_input())
          given_.input.fill(origin, interleaved_view(memory.pixels.data, shape, pixel_pitch_));
        if (wanted_.input != nullptr) std::fill_n(sums[worker], size, R{});
        const int64_t each = op_.output[2] * op_.output[3];
        for (int64_t first = origin[0] * each, end = first + shape[0] * each; first < end;
             first += tile_positions)
          run_tile(block, first, std::min(tile_positions, end - first), memory);
        if (wanted_.input != nullptr)
          wanted_.input->write(origin, interleaved_view(memory.sums.data, shape, pixel_pitch_));
      }
    });
    deliver_rows(ctx, wanted_.offset, 0, 2);
    deliver_rows(ctx, wanted_.mask, 2, 1);
    deliver_weights(ctx);
  }

 private:
  struct tile_memory {
    pitched<R> pixels;
    pitched<R> sums;
    R* upstream;
    R* columns;
    deformed_samples<R>& samples;
    R* weight_sums;
  };

  /// Of (images, channels). Wide spans multiply faster, and narrow ones give more tasks.
  static tiling<2> choose_blocks(const deform_conv_op& op) {
    const int64_t images = 1024 / std::max(plane_size(op.input), plane_size(op.output));
    const auto blocks_of = [&](int64_t span) {
      return tiling<2>({op.input[0], op.input[1]}, {images, span});
    };
    int64_t span = 4 * column_unit<R>;
    while (span > column_unit<R> && blocks_of(span).count() < 4) span /= 2;
    return blocks_of(span);
  }

  bool needs_offset_or_mask() const { return wanted_.offset != nullptr || wanted_.mask != nullptr; }
  bool needs_input() const { return needs_offset_or_mask() || wanted_.weight != nullptr; }
  bool needs_columns_gradient() const { return needs_offset_or_mask() || wanted_.input != nullptr; }

  /// Spans and offset groups both rise with the channels, so their sum names each pair that meets.
  R* sample_gradients_at(int64_t span, int64_t group, int64_t tap) const {
    return sample_gradients_ + ((span + group) * op_.taps() + tap) * 3 * positions_;
  }

  static void write_sample_gradients(const deformed_samples<R>& samples, int64_t count,
                                     const R (*dots)[4], pitched<R> rows) {
    for (int64_t i = 0; i < count; ++i) {
      rows[0][i] = samples.mask[i] * samples.point[i].by_y(dots[i]);
      rows[1][i] = samples.mask[i] * samples.point[i].by_x(dots[i]);
      rows[2][i] = samples.point[i].blend(dots[i]);
    }
  }

  void run_tile(const box<2>& block, int64_t position, int64_t count,
                const tile_memory& memory) const {
    const int64_t first = block.origin[1];
    const int64_t end = first + block.shape[1];
    const int64_t filters = op_.filters_in_group();
    const auto upstream_of = [&](int64_t group) {
      return memory.upstream + (group - first / op_.weight[1]) * layout_.group_pitch;
    };
    const auto columns_of = [&](int64_t channel) { return memory.columns + (channel - first); };
    for_each_piece(first, end, op_.weight[1], [&](int64_t group, int64_t, int64_t) {
      upstream_.fill_rows({{position, group * filters}, {count, filters}}, upstream_of(group),
                          {upstream_pitch_, 1});
    });
    for (int64_t tap = 0; tap < op_.taps(); ++tap) {
      // A product spills into the next group's columns, so each clears its own just before.
      for_each_piece(first, needs_columns_gradient() ? end : first, op_.weight[1],
                     [&](int64_t group, int64_t channel, int64_t size) {
                       for (int64_t i = 0; i < count; ++i)
                         std::fill_n(columns_of(channel) + i * columns_pitch_, size, R{});
                       kernels_.add_products(
                           from_upstream_, count, upstream_of(group),
                           {filters_ + tap * filters * filters_pitch_ + channel, filters_pitch_},
                           columns_of(channel), filters, size);
                     });
      R* const blended = memory.columns + tile_positions * columns_pitch_;
      for_each_piece(
          first, end, op_.channels_in_offset_group(),
          [&](int64_t group, int64_t channel, int64_t size) {
            list_samples(given_, group, tap, position, count, block.origin[0], memory.samples);
            const pitched<const R> d_columns{columns_of(channel), columns_pitch_};
            const pitched<const R> pixels = memory.pixels.from(channel - first);
            if (needs_offset_or_mask()) {
              R dots[tile_positions][4];
              sampling_.dots(memory.samples, count, pixels, size, d_columns, dots);
              write_sample_gradients(
                  memory.samples, count, dots,
                  {sample_gradients_at(first / span_, group, tap) + position, positions_});
            }
            if (wanted_.input != nullptr)
              sampling_.scatter(memory.samples, count, memory.sums.from(channel - first), size,
                                d_columns);
            if (wanted_.weight != nullptr)
              sampling_.gather(memory.samples, count, pixels, size,
                               {blended + (channel - first), columns_pitch_});
          });
      for_each_piece(first, wanted_.weight != nullptr ? end : first, op_.weight[1],
                     [&](int64_t group, int64_t channel, int64_t size) {
                       kernels_.add_outer_products(
                           from_columns_, count, blended + (channel - first), upstream_of(group),
                           layout_.at(memory.weight_sums, tap, channel), size, filters);
                     });
    }
  }

  /// Each tap's rows [first, first + count) of the samples' gradients.
  void deliver_rows(context& ctx, const sink<R, 4>* gradient, int64_t first, int64_t count) const {
    if (gradient == nullptr) return;
    const int64_t size = op_.channels_in_offset_group();
    for_each_range(
        ctx, op_.offset_groups * op_.taps(), 1, 2 * positions_, [&](int64_t channel, int64_t) {
          const int64_t group = channel / op_.taps();
          const auto rows_of = [&](int64_t span) {
            return sample_gradients_at(span, group, channel % op_.taps()) + first * positions_;
          };
          R* const total = rows_of(group * size / span_);
          for (int64_t span = group * size / span_ + 1; span * span_ < (group + 1) * size; ++span)
            add_row(total, rows_of(span), count * positions_);
          gradient->write_rows({{0, channel * count}, {positions_, count}}, total, {1, positions_});
        });
  }

  void deliver_weights(context& ctx) const {
    if (wanted_.weight == nullptr) return;
    for_each_range(ctx, layout_.size, 1 << 12, sets_, [&](int64_t begin, int64_t end) {
      for (int64_t set = 1; set < sets_; ++set)
        add_row(weight_sums_ + begin, weight_sums_ + set * layout_.size + begin, end - begin);
    });
    const int64_t filters = op_.filters_in_group();
    for_each_range(
        ctx, op_.weight[0], column_unit<R>, op_.weight[1] * op_.taps(),
        [&](int64_t begin, int64_t end) {
          for_each_piece(begin, end, filters, [&](int64_t group, int64_t filter, int64_t size) {
            wanted_.weight->write({filter, 0, 0, 0},
                                  layout_.of_group(weight_sums_, group)
                                      .slice(0, filter % filters, filter % filters + size));
          });
        });
  }

  const deform_conv_op& op_;
  const deform_inputs<R>& given_;
  const source<R, 4>& upstream_;
  deform_gradients<R> wanted_;
  filters_by_channel<R> layout_;
  matrix_kernels<R> kernels_;
  sample_kernels<R> sampling_;
  int64_t positions_;
  tiling<2> blocks_;
  int64_t sets_;
  int64_t span_;
  int64_t pixel_pitch_;
  int64_t columns_pitch_;
  int64_t upstream_pitch_;
  int64_t filters_pitch_;
  const row_pair* from_upstream_;
  const row_pair* from_columns_;
  R* filters_;           // (tap, filter within its group, channel)
  R* weight_sums_;       // for each set of images
  R* sample_gradients_;  // by y, x and the mask
};

}  // namespace strida::detail::STRIDA_CPU
