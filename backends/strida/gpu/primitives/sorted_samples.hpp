#pragma once

// The gradient of an image with many channels, without atomics. Samples are sorted by the cell that
// they fall in, once for all channels, and each pixel then gathers from the cells around it. A cell
// is named after its first pixel, and may start one pixel before the image.

#include <cstdint>
#include <strida/gpu/primitives/scattered_sums.hpp>
#include <strida/gpu/primitives/sort.hpp>
#include <strida/gpu/primitives/sum_tree.hpp>

namespace strida::detail::gpu {

inline constexpr int gathered_channels = 8;  // in a thread's run

template <class Real>
struct alignas(16) sample_record {
  /// Along each axis, the share of the cell's second pixel. On a plane, the last is a factor.
  Real shares[3];
  int32_t source;  // its row of the upstream gradient

  template <int Axes>
  STRIDA_KERNEL Real weight(int corner) const {
    Real product = Axes == 2 ? shares[2] : 1;
    STRIDA_UNROLL
    for (int axis = 0; axis < Axes; ++axis)
      product *= (corner >> axis & 1) != 0 ? shares[axis] : 1 - shares[axis];
    return product;
  }
};

/// An operator's kernel writes each sample, with `put` or `skip`.
template <class Real>
struct sample_list {
  int32_t count;
  std::uint32_t cells;  // also the key of a sample that reaches no pixel
  keyed_values<std::uint32_t> items;
  sample_record<Real>* records;

  static bool can_hold(int64_t samples, double cells) {
    return samples < highest<int32_t> && cells < highest<int32_t>;
  }

  template <class Gpu>
  sample_list(context<Gpu>& ctx, int64_t samples, int64_t cell_count)
      : count(static_cast<int32_t>(samples)),
        cells(static_cast<std::uint32_t>(cell_count)),
        items(ctx, samples),
        records(ctx.memory.template take<sample_record<Real>>(samples)) {}

  STRIDA_KERNEL void skip(int64_t sample) const { key(sample, cells); }
  STRIDA_KERNEL void put(int64_t sample, int64_t cell, const sample_record<Real>& record) const {
    key(sample, cell);
    records[sample] = record;
  }

 private:
  STRIDA_KERNEL void key(int64_t sample, int64_t cell) const {
    items.keys[sample] = static_cast<std::uint32_t>(cell);
    items.values[sample] = static_cast<int32_t>(sample);
  }
};

/// An upstream gradient, with each sample's channels together and padded to whole runs.
template <class T>
struct channel_rows {
  using value_type = T;
  const T* data;
  int64_t pitch;

  template <class Real, int Width>
  STRIDA_KERNEL registers<Real, Width> run(int32_t row, int64_t channel) const {
    return widened<Real>(packet_at<const packet<T, Width>>(data + row * pitch + channel));
  }
};

/// The rows of `flat`, which are `channels` long and lie along `axis`, in place if its layout
/// allows.
template <class Real, class Gpu, class Flat, int Rank>
auto rows_of(context<Gpu>& ctx, const Flat& flat, const dims<Rank>& shape, int axis,
             int64_t channels) {
  using T = std::conditional_t<is_view<Flat> && floating<typename Flat::value_type>,
                               typename Flat::value_type, Real>;
  dims<Rank> padded = shape;
  padded[axis] = round_up(shape[axis], gathered_channels);
  const dims<Rank> strides = strides_with_inner(padded, axis);
  const int64_t pitch = round_up(channels, gathered_channels);
  if constexpr (std::is_same_v<Flat, view<const T, Rank, typename Gpu::space>>) {
    bool in_place =
        flat.shape() == padded && reinterpret_cast<std::uintptr_t>(flat.data()) % 16 == 0;
    for (int a = 0; a < Rank; ++a) in_place &= shape[a] == 1 || flat.stride(a) == strides[a];
    if (in_place) return channel_rows<T>{flat.data(), pitch};
  }
  T* const copy = ctx.memory.template take<T>(product(padded));
  evaluate(ctx, view<T, Rank, typename Gpu::space>({}, copy, shape, strides), flat);
  return channel_rows<T>{copy, pitch};
}

/// A cell's place among the sorted samples.
struct alignas(8) sample_range {
  int32_t begin;
  int32_t end;
};

/// Puts the records in the sorted order, and fills in the ranges of the cells that have any.
template <class Real>
struct order_samples_body {
  sample_list<Real> list;
  keyed_values<std::uint32_t> sorted;
  sample_record<Real>* records;
  sample_range* ranges;

  STRIDA_KERNEL void operator()(int64_t index) const {
    const auto i = static_cast<int32_t>(index);
    const std::uint32_t cell = sorted.keys[i];
    if (cell == list.cells) return;
    records[i] = list.records[sorted.values[i]];
    if (i == 0 || sorted.keys[i - 1] != cell) ranges[cell].begin = i;
    if (i + 1 == list.count || sorted.keys[i + 1] != cell) ranges[cell].end = i + 1;
  }
};

template <class Real, class T, int Axes>
struct sorted_samples {
  const sample_record<Real>* records;
  const sample_range* ranges;
  channel_rows<T> upstream;
  int corners;                  // that a sample reaches: all of its cell's, or only the first
  sum_tree<Real> hot_segments;  // whose rows hold the channels of each corner in turn
};

/// Sums one leaf of the tree, for a run of channels.
template <class Real, class T, int Axes>
struct sum_leaf_body {
  using shape = run_shape<int64_t, 4, 1>;
  using tree = sum_tree<Real>;
  sorted_samples<Real, T, Axes> samples;
  const std::uint32_t* keys;
  std::uint32_t no_cell;

  STRIDA_KERNEL void operator()(const registers<int64_t, 2>& at, int) const {
    const auto leaf = static_cast<int32_t>(at[0]);
    const int32_t first = leaf * tree::fan;
    const bool hot = keys[first] == keys[first + tree::fan - 1] && keys[first] != no_cell;
    if (at[1] == 0)
      samples.hot_segments.owner(leaf) = hot ? static_cast<int32_t>(keys[first]) : tree::mixed;
    if (!hot) return;
    registers<Real, shape::width> sums[1 << Axes] = {};
    for (int i = 0; i < tree::fan; ++i) {
      const sample_record<Real> sample = samples.records[first + i];
      const auto run = samples.upstream.template run<Real, shape::width>(sample.source, at[1]);
      STRIDA_UNROLL
      for (int corner = 0; corner < 1 << Axes; ++corner)
        add_scaled(sums[corner], sample.template weight<Axes>(corner), run);
    }
    STRIDA_UNROLL
    for (int corner = 0; corner < 1 << Axes; ++corner) {
      if (corner >= samples.corners) continue;
      Real* const to = samples.hot_segments.row(leaf) + corner * samples.upstream.pitch + at[1];
      STRIDA_UNROLL
      for (int i = 0; i < shape::width; ++i) to[i] = sums[corner][i];
    }
  }
};

/// The cell that starts at a pixel, and how far back those of the row and the plane before it are.
struct pixel_cell {
  int32_t cell;
  int32_t row_step;
  int32_t plane_step;
};

/// The cells of images (N, C, ...), which have one more than pixels along each axis.
template <int Axes>
struct image_cells {
  int32_t steps[Axes + 1];  // x first, and the image's last

  explicit image_cells(const dims<Axes + 2>& shape) : steps{1} {
    for (int axis = 0; axis < Axes; ++axis)
      steps[axis + 1] = static_cast<int32_t>(steps[axis] * (shape[Axes + 1 - axis] + 1));
  }

  template <class Index>
  STRIDA_KERNEL pixel_cell operator()(const registers<Index, Axes + 2>& at) const {
    int32_t cell = static_cast<int32_t>(at[0]) * steps[Axes];
    STRIDA_UNROLL
    for (int axis = 0; axis < Axes; ++axis)
      cell += static_cast<int32_t>(at[Axes + 1 - axis] + 1) * steps[axis];
    return {cell, steps[1], steps[2]};
  }
};

/// `Cells` maps a position in the target to its `pixel_cell`.
template <class Real, class T, int Axes, class Shape, class Cells, class Target>
struct gather_samples_body {
  static constexpr int resident_blocks = 4;
  static constexpr int width = Shape::width;
  sorted_samples<Real, T, Axes> samples;
  Cells cells;
  writer<Shape, Target> d_image;

  template <int Rank>
  STRIDA_KERNEL void operator()(const registers<typename Shape::index, Rank>& at,
                                int length) const {
    const pixel_cell own = cells(at);
    registers<Real, width> sum{};
    STRIDA_NO_UNROLL
    for (int corner = 0; corner < samples.corners; corner += 2) {
      const int32_t cell =
          own.cell - (corner >> 1 & 1) * own.row_step - (corner >> 2) * own.plane_step;
      // The cell to the left comes just before in the sorted order, so one loop takes both.
      const sample_range right = samples.ranges[cell];
      const sample_range left = samples.corners > 1 ? samples.ranges[cell - 1] : sample_range{};
      const int32_t middle = left.end > 0 ? left.end : right.begin;
      const int32_t end = right.end > 0 ? right.end : middle;
      for (int32_t i = left.end > 0 ? left.begin : middle; i < end;) {
        const bool on_left = i < middle;
        add_next(sum, i, on_left ? middle : end, corner + (on_left ? 1 : 0), at[Shape::axis]);
      }
    }
    d_image(at, length, sum);
  }

  /// Adds sample i, or the part of a hot segment that starts with it, and moves i on.
  STRIDA_KERNEL void add_next(registers<Real, width>& sum, int32_t& i, int32_t end, int corner,
                              int64_t channel) const {
    if (sum_tree<Real>::starts_node(i, end)) {
      const channel_rows<Real> node{samples.hot_segments.take_node(i, end), samples.upstream.pitch};
      add_scaled(sum, Real{1}, node.template run<Real, width>(corner, channel));
    } else {
      const sample_record<Real> sample = samples.records[i++];
      add_scaled(sum, sample.template weight<Axes>(corner),
                 samples.upstream.template run<Real, width>(sample.source, channel));
    }
  }
};

/// Gives `target`, whose channels are `ChannelAxis`, the sums of the listed samples. A cell has at
/// most `most` of them, and they reach `corners` pixels each.
template <int Axes, int ChannelAxis, class Gpu, class Real, class T, class Cells, class Target>
void gather_samples(context<Gpu>& ctx, const sample_list<Real>& list, int64_t most, int corners,
                    const channel_rows<T>& upstream, const Cells& cells, const Target& target) {
  const auto by_cell = sorted(ctx, list.items, list.count, bits_for(int64_t{list.cells} + 1));
  auto* const records = ctx.memory.template take<sample_record<Real>>(list.count);
  auto* const ranges = ctx.template take_zeros<sample_range>(list.cells);
  ctx.for_each_index(list.count, order_samples_body<Real>{list, by_cell, records, ranges});

  const sorted_samples<Real, T, Axes> samples{
      records, ranges, upstream, corners, {ctx, list.count, most, corners * upstream.pitch}};
  using sum_leaf = sum_leaf_body<Real, T, Axes>;
  const dims<2> leaves{samples.hot_segments.leaves(), upstream.pitch};
  for_each_run<typename sum_leaf::shape>(ctx, leaves, row_major(leaves),
                                         sum_leaf{samples, by_cell.keys, list.cells});
  samples.hot_segments.sum_upper_levels(ctx);

  with_run_shape<gathered_channels, ChannelAxis>(fits_narrow(target), [&]<class Shape>(Shape) {
    for_each_run<Shape>(
        ctx, target.out.shape(), target.out.strides(),
        gather_samples_body<Real, T, Axes, Shape, Cells, Target>{samples, cells, target});
  });
}

}  // namespace strida::detail::gpu
