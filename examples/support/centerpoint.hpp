#pragma once

// The steps around CenterPoint's pillar network, for any executor. No shape depends on the data.

#include <cstdint>
#include <strida/expr.hpp>
#include <strida/ops/boxes/boxes3d.hpp>
#include <strida/ops/groups/voxel_features.hpp>
#include <strida/ops/pooling/max_pool2d.hpp>
#include <strida/ops/ranking/topk.hpp>

namespace example {

template <class Executor>
class centerpoint {
 public:
  static constexpr float reach = 51.2F, pillar = 0.2F;  // in metres
  static constexpr std::int64_t side = 512, most_pillars = 16000, most_points = 20;
  static constexpr std::int64_t cells = side / 4, candidates = 500, most = 83;

  centerpoint(Executor& ex, std::int64_t points)
      : pillars_(strida::reserve_voxels(
            ex, points,
            {{pillar, pillar, 8}, {-reach, -reach, -5, reach, reach, 3}, most_pillars})),
        scores_(strida::empty<float>(ex, {candidates})),
        places_(strida::empty<std::int32_t>(ex, {candidates})),
        rows_(strida::empty<float>(ex, {candidates, 8})),
        table_(strida::empty<float>(ex, {candidates, 9})),
        kept_(ex, most) {}

  /// `out` is (most_pillars, most_points, 8): each of `points` (P, 3), its offset from its pillar's
  /// mean, and its (x, y) from the pillar's middle. Most slots are empty, so the points are
  /// decorated before they are dealt out.
  template <class Out, class Points>
  void decorate(Executor& ex, const Out& out, const Points& points) {
    update_voxels(ex, pillars_, points);
    const auto own = [&](const auto& by_pillar) {
      return take(by_pillar, pillars_.voxel_of_point());
    };
    const auto middles =
        (flip(slice(pillars_.sites().coordinates(), 1, 2, 4), 1) + 0.5) * pillar - reach;
    const auto decorated =
        concat(1, points, points - own(voxel_mean(points, pillars_, most_points)),
               slice(points, 1, 0, 2) - own(middles));
    assign(ex, out, voxel_points(decorated, pillars_, most_points));
  }

  /// `canvas` is (1, C, 1, side, side), and the network's `features` are (most_pillars, C).
  template <class Canvas, class Features>
  void scatter(Executor& ex, const Canvas& canvas, const Features& features) const {
    assign(ex, canvas.permute({0, 2, 3, 4, 1}), to_dense(features, pillars_.sites()));
  }

  /// `heat` is (1, classes, cells, cells), as logits. `boxes` (8, cells, cells) has the offset in
  /// the cell, z, the sizes' logarithms, and the heading's sine and cosine. A row of `found` (most,
  /// 9) is a 3-D box, its score and its class, or zeros.
  template <class Found, class Heat, class Boxes>
  void decode(Executor& ex, const Found& found, const Heat& heat, const Boxes& boxes) {
    const auto peaks = where(heat == max_pool2d(heat, {3, 1, 1}), heat, -1e4);
    topk(ex, scores_, places_, reshape(peaks, {heat.size()}));
    assign(ex, rows_,
           take(boxes.reshape({8, cells * cells}).permute({1, 0}), places_ % (cells * cells)));
    const auto field = [&](int first, int count) { return slice(rows_, 1, first, first + count); };
    const auto cell = stack(1, places_ % cells, floor_divide(places_, cells) % cells);
    assign(ex, table_,
           concat(1, (cell + field(0, 2)) * (4 * pillar) - reach, field(2, 1), exp(field(3, 3)),
                  atan2(field(6, 1), field(7, 1)), unsqueeze(sigmoid(scores_), 1),
                  unsqueeze(floor_divide(places_, cells * cells), 1)));
    nms3d(ex, kept_, slice(table_, 1, 0, 7), select(table_, 1, 7),
          {.iou_threshold = 0.2, .min_score = 0.1});
    assign(ex, found, take(table_, kept_.indices()));
  }

  auto pillar_count() const { return pillars_.sites().count(); }
  auto count() const { return kept_.count(); }

 private:
  using space = typename Executor::space;

  strida::voxel_map<space> pillars_;
  strida::tensor<float, 1, space> scores_;
  strida::tensor<std::int32_t, 1, space> places_;
  strida::tensor<float, 2, space> rows_;
  strida::tensor<float, 2, space> table_;
  strida::selection<space> kept_;
};

}  // namespace example
