#pragma once

// The steps before and after YOLOv8-seg, for any executor. No shape depends on the data.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <strida/expr.hpp>
#include <strida/ops/boxes/nms.hpp>
#include <strida/ops/products/matmul.hpp>
#include <strida/ops/ranking/topk.hpp>
#include <strida/ops/resizing/interpolate.hpp>

namespace example {

template <class Executor>
class yolo_seg {
 public:
  static constexpr std::int64_t side = 640, classes = 80, prototypes = 32, candidates = 300,
                                most = 32;
  static constexpr std::int64_t fields = 4 + classes + prototypes;

  explicit yolo_seg(Executor& ex)
      : scores_(strida::empty<float>(ex, {candidates})),
        anchors_(strida::empty<std::int64_t>(ex, {candidates})),
        rows_(strida::empty<float>(ex, {candidates, fields})),
        table_(strida::empty<float>(ex, {candidates, 6})),
        kept_(ex, most) {}

  /// (1, 3, side, side): `bgr` (H, W, 3) as RGB from 0 to 1, scaled to fit, on grey.
  template <class Pixels>
  static auto letterbox(const Pixels& bgr) {
    const auto longer = static_cast<double>(std::max(bgr.extent(0), bgr.extent(1)));
    const auto fit = [&](int axis) {
      return std::max<std::int64_t>(
          std::lrint(static_cast<double>(bgr.extent(axis) * side) / longer), 1);
    };
    const std::int64_t rows = side - fit(0), cols = side - fit(1);
    const auto rgb = unsqueeze(permute(flip(bgr, -1), {2, 0, 1}), 0);
    return pad(strida::interpolate(rgb, {{fit(0), fit(1)}, strida::resize_mode::bilinear}),
               {0, 0, rows / 2, cols / 2}, {0, 0, rows - rows / 2, cols - cols / 2}, 114) *
           (1 / 255.0);
  }

  /// `head` is (fields, anchors), and `shapes` (prototypes, side / 4, side / 4). A row of `found`
  /// (most, 6) is (x1, y1, x2, y2, score, class), or zeros. `masks` is (most, side, side).
  template <class Found, class Masks, class Head, class Shapes>
  void decode(Executor& ex, const Found& found, const Masks& masks, const Head& head,
              const Shapes& shapes) {
    topk(ex, scores_, anchors_, max(slice(head, 0, 4, 4 + classes), 0));
    assign(ex, rows_, take(permute(head, {1, 0}), anchors_));
    const auto centre = slice(rows_, 1, 0, 2), size = slice(rows_, 1, 2, 4);
    assign(ex, table_,
           concat(1, centre - size / 2, centre + size / 2, unsqueeze(scores_, 1),
                  argmax(slice(rows_, 1, 4, 4 + classes), 1, strida::keepdims)));
    batched_nms(ex, kept_, slice(table_, 1, 0, 4), scores_, strida::cast<int>(select(table_, 1, 5)),
                {.iou_threshold = 0.7, .min_score = 0.25});
    assign(ex, found, take(table_, kept_.indices()));

    constexpr std::int64_t small = side / 4;
    const auto logits = matmul(take(slice(rows_, 1, 4 + classes, fields), kept_.indices()),
                               shapes.reshape({prototypes, small * small}));
    const auto edge = [&](int field) { return unsqueeze(slice(found, 1, field, field + 1), 1); };
    const auto x = strida::arange<float>(0, side, 4);
    const auto y = unsqueeze(x, 1);
    const auto cropped = where(x >= edge(0) && x < edge(2) && y >= edge(1) && y < edge(3),
                               reshape(logits, {most, small, small}), 0);
    assign(ex, masks.reshape({1, most, side, side}),
           strida::interpolate(unsqueeze(cropped, 0),
                               {{side, side}, strida::resize_mode::bilinear}) > 0);
  }

  auto count() const { return kept_.count(); }

 private:
  using space = typename Executor::space;

  strida::tensor<float, 1, space> scores_;
  strida::tensor<std::int64_t, 1, space> anchors_;
  strida::tensor<float, 2, space> rows_;
  strida::tensor<float, 2, space> table_;
  strida::selection<space> kept_;
};

}  // namespace example
