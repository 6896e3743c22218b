#pragma once

// Three whole jobs, for any executor. The examples draw them, and bench/peers/peers.py holds them
// to the same jobs in PyTorch, mmcv and spconv.

#include <cstdint>
#include <strida/expr.hpp>
#include <strida/ops/boxes/box_forms.hpp>
#include <strida/ops/boxes/nms.hpp>
#include <strida/ops/groups/voxel_features.hpp>
#include <strida/ops/sampling/grid_sample.hpp>
#include <strida/ops/sparse/sparse_max_pool3d.hpp>

namespace example {

/// (C, side, side): the mean of what the cameras see of the ground within `reach` metres.
/// `features` is (cameras, C, H, W). Each of `projections` (cameras, 3, 4) takes a point (x, y, z,
/// 1) to (u d, v d, d), where (u, v) is as in grid_sample and d is the depth.
template <class Features, class Projections>
auto birds_eye_view(const Features& features, const Projections& projections, std::int64_t side,
                    double reach) {
  const auto column = [&](int number) {
    return unsqueeze(unsqueeze(select(projections, 2, number), 1), 1);
  };
  const auto x = unsqueeze(strida::linspace(-reach, reach, side), 1);
  const auto y = unsqueeze(flip(x, 0), 1);
  const auto projected = column(0) * x + column(1) * y + column(3);  // (cameras, side, side, 3)
  const auto depth = slice(projected, 3, 2, 3);
  // A point behind a camera would land, mirrored, in its picture, and one beside it would be NaN.
  const auto grid = where(depth > 0.1, slice(projected, 3, 0, 2) / depth, -2);
  const auto cameras = sum(abs(select(grid, 3, 0)) < 1 && abs(select(grid, 3, 1)) < 1, 0);
  return sum(grid_sample(features, grid), 0) / maximum(cameras, 1);
}

/// Decodes, thresholds and suppresses, with no shape that depends on the data.
template <class Executor>
class detector {
 public:
  static constexpr strida::nms_options options{.iou_threshold = 0.3, .min_score = 0.3};

  detector(Executor& ex, std::int64_t anchors, std::int64_t most)
      : boxes_(strida::empty<float>(ex, {anchors, 5})), kept_(ex, most) {}

  /// `anchors` and `deltas` are (1, 5, N). A row of `out` is (cx, cy, w, h, radians, score), or
  /// zeros.
  template <class Out, class Boxes, class Scores>
  void run(Executor& ex, Out&& out, const Boxes& anchors, const Boxes& deltas,
           const Scores& scores) {
    const auto decoded = corners_to_centres(rotated_box_decode(anchors, deltas));
    assign(ex, boxes_.view().reshape({1, boxes_.extent(0), 5}).permute({0, 2, 1}), decoded);
    nms_rotated(ex, kept_, boxes_, scores, options);
    assign(ex, out,
           concat(1, take(boxes_, kept_.indices()), take(unsqueeze(scores, 1), kept_.indices())));
  }

  const auto& kept() const { return kept_; }

 private:
  strida::tensor<float, 2, typename Executor::space> boxes_;
  strida::selection<typename Executor::space> kept_;
};

/// 10 cm cells within 51.2 m of the sensor, from 4 m below it to 8.8 m above.
inline constexpr strida::voxel_options street{{0.1F, 0.1F, 0.1F},
                                              {-51.2F, -51.2F, -4, 51.2F, 51.2F, 8.8F}};

/// A scan's voxels, and three pools that each halve the grid.
template <class Space>
struct scan_pyramid {
  template <class Executor, class Points>
  scan_pyramid(Executor& ex, const Points& points) : voxels(voxelize(ex, points, street)) {
    for (int level = 0; level < 3; ++level)
      pools[level] = make_pool_map(ex, level == 0 ? voxels.sites() : pools[level - 1].output(),
                                   {.kernel_size = 3, .stride = 2, .padding = 1});
  }

  /// (128, 128, C): the points' `features` (P, C), pooled, and summed over the height.
  template <class Features>
  auto birds_eye_map(const Features& features) const {
    const auto pool = [this](const auto& values, int level) {
      return sparse_max_pool3d(values, pools[level]);
    };
    return sum(to_dense(pool(pool(pool(voxel_mean(features, voxels), 0), 1), 2), pools[2].output()),
               {0, 1});
  }

  strida::voxel_map<Space> voxels;
  strida::pool_map<Space> pools[3];
};

}  // namespace example
