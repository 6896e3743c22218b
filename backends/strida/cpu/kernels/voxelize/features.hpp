#pragma once

// The features of a voxel's points. Each point is visited once, for all its channels.

#include <algorithm>
#include <strida/cpu/engine/pointwise.hpp>
#include <strida/cpu/primitives/rows.hpp>
#include <strida/ops/groups/voxel_features.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R, class Out, class Epilogue, class Features, class List>
void forward(context& ctx, const voxel_points_op<R>&, const destination<R, Out, Epilogue>& target,
             Features& node, List& begin, List& points) {
  const auto features = read_elements<R>(flatten(ctx, node));
  produce_tiles(ctx, make_sink(ctx, target), 1, [&](const box<3>& part, R* tile) {
    const auto& [at, size] = part;
    std::fill_n(tile, product(size), R{});
    for (int64_t voxel = 0; voxel < size[0]; ++voxel) {
      const int64_t first = begin(at[0] + voxel) + at[1];
      const int64_t count = std::min(size[1], begin(at[0] + voxel + 1) - first);
      for (int64_t i = 0; i < count; ++i) {
        const int64_t point = points(first + i);
        for (int64_t c = 0; c < size[2]; ++c)
          tile[(voxel * size[1] + i) * size[2] + c] = features(point, at[2] + c);
      }
    }
  });
}

template <class R, class Flat>
class voxel_sums {
 public:
  /// A voxel with more points is summed in parts of this many, which threads share.
  static constexpr int64_t part_points = 2048;

  voxel_sums(const Flat& features, const int32_t* points)
      : flat_(features), features_(features), points_(points) {}

  /// sums += `count` channels of the points in the slots [first, end).
  void add(int64_t first, int64_t end, int64_t channel, int64_t count, double* sums) const {
    for (int64_t slot = first; slot < end; ++slot) {
      if constexpr (is_view<Flat>) {
        if (flat_.stride(1) == 1) {
          add_row(sums, &flat_(points_[slot], channel), count);
          continue;
        }
      }
      for (int64_t c = 0; c < count; ++c) sums[c] += features_(points_[slot], channel + c);
    }
  }

  /// The same for all the channels of a full voxel.
  void add_in_parts(context& ctx, int64_t first, int64_t end, double* sums) const {
    const int64_t channels = flat_.shape()[1];
    const int64_t parts = ceil_div(end - first, part_points);
    const int64_t pitch = round_up(channels, cache_line);
    const workspace::scope scope(ctx.memory);
    auto* const partial = ctx.memory.take<double>(parts * pitch);
    for_each_range(ctx, end - first, part_points, channels, [&](int64_t begin, int64_t stop) {
      double* const own = partial + begin / part_points * pitch;
      std::fill_n(own, channels, 0.0);
      add(first + begin, first + stop, 0, channels, own);
    });
    for (int64_t part = 0; part < parts; ++part) add_row(sums, partial + part * pitch, channels);
  }

 private:
  const Flat& flat_;
  element_reader<R, Flat> features_;
  const int32_t* points_;
};

template <class R, class Out, class Epilogue, class Features, class List>
void forward(context& ctx, const voxel_mean_op<R>& op, const destination<R, Out, Epilogue>& target,
             Features& node, List& begin, List& points) {
  const auto features = flatten(ctx, node);
  using summing = voxel_sums<R, std::remove_const_t<decltype(features)>>;
  const summing summer(features, points.data());
  const int64_t channels = target.out.extent(1);
  const auto end_of = [&](int64_t voxel) {
    return begin(voxel) + std::min<int64_t>(begin(voxel + 1) - begin(voxel), op.most);
  };
  const auto is_full = [&](int64_t voxel) {
    return end_of(voxel) - begin(voxel) > summing::part_points;
  };
  // No two full voxels start in the same part of the list of points.
  auto* const full = ctx.memory.take<double>((points.size() / summing::part_points) * channels);
  const auto sums_of = [&](int64_t voxel) {
    return full + begin(voxel) / summing::part_points * channels;
  };
  for (int64_t voxel = 0; voxel < target.out.extent(0); ++voxel) {
    if (!is_full(voxel)) continue;
    std::fill_n(sums_of(voxel), channels, 0.0);
    summer.add_in_parts(ctx, begin(voxel), end_of(voxel), sums_of(voxel));
  }
  const int64_t work = 2 + points.size() / target.out.extent(0);
  produce_tiles(ctx, make_sink(ctx, target), work, [&](const box<2>& part, R* tile) {
    constexpr int64_t block = 256;
    for (int64_t voxel = part.origin[0]; voxel < part.origin[0] + part.shape[0]; ++voxel) {
      const auto count = static_cast<double>(std::max<int64_t>(end_of(voxel) - begin(voxel), 1));
      for (int64_t done = 0; done < part.shape[1]; done += block) {
        const int64_t channel = part.origin[1] + done;
        const int64_t size = std::min(block, part.shape[1] - done);
        double own[block];
        const double* sums = own;
        if (is_full(voxel)) {
          sums = sums_of(voxel) + channel;
        } else {
          std::fill_n(own, 4, 0.0);
          if (size > 4) std::fill_n(own, size, 0.0);
          summer.add(begin(voxel), end_of(voxel), channel, size, own);
        }
        for (int64_t c = 0; c < size; ++c) *tile++ = static_cast<R>(sums[c] / count);
      }
    }
  });
}

/// Calls add(a point's row of zeros, voxel, its place in the voxel, the voxel's count) for the
/// first `most` points of each voxel.
template <class R, class List, class Add>
void sum_for_points(context& ctx, const sink<R, 2>& gradient, int64_t voxels, int64_t most,
                    const List& begin, const List& points, const Add& add) {
  sum_rows(ctx, gradient, points.size(), [&](int64_t first, int64_t end, R* sums) {
    for (int64_t voxel = 0; voxel < voxels; ++voxel) {
      const int64_t count = std::min<int64_t>(begin(voxel + 1) - begin(voxel), most);
      for (int64_t i = 0; i < count; ++i) {
        const int64_t point = points(begin(voxel) + i);
        if (point >= first && point < end)
          add(sums + (point - first) * gradient.shape[1], voxel, i, count);
      }
    }
  });
}

template <class R, class Upstream, class Targets, class Features, class List>
void adjoint(context& ctx, const voxel_points_op<R>&, const dims<3>& shape, const Upstream& d_out,
             const Targets& targets, Features&, List& begin, List& points) {
  const R* const upstream = dense_rows(ctx, make_source<R>(ctx, d_out, shape));
  sum_for_points<R>(ctx, make_sink<R>(ctx, item<0>(targets)), shape[0], shape[1], begin, points,
                    [&](R* row, int64_t voxel, int64_t i, int64_t) {
                      add_row(row, upstream + (voxel * shape[1] + i) * shape[2], shape[2]);
                    });
}

template <class R, class Upstream, class Targets, class Features, class List>
void adjoint(context& ctx, const voxel_mean_op<R>& op, const dims<2>& shape, const Upstream& d_out,
             const Targets& targets, Features&, List& begin, List& points) {
  const R* const upstream = dense_rows(ctx, make_source<R>(ctx, d_out, shape));
  sum_for_points<R>(ctx, make_sink<R>(ctx, item<0>(targets)), shape[0], op.most, begin, points,
                    [&](R* row, int64_t voxel, int64_t, int64_t count) {
                      add_row(row, upstream + voxel * shape[1], shape[1],
                              1 / static_cast<R>(count));
                    });
}

}  // namespace strida::detail::STRIDA_CPU
