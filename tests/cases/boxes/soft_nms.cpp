#include <cmath>

#include "cases/case.hpp"

namespace test::cases {

template <class T>
struct soft_nms_case {
  using method = strida::soft_nms_method;

  static runner calling(const strida::soft_nms_options& options) {
    return [=](call& c) {
      auto& kept = c.once([&] { return strida::selection(c.ex, c.outputs[0].extents[0]); });
      strida::soft_nms(c.ex, kept, c.out<1, T>(), c.in<2, T>(0), c.in<1, T>(1), options);
      if constexpr (!is_timing) {
        c.store(kept.indices(), 1);
        c.store(kept.count(), 2);
        c.store(kept.overflow(), 3);
      }
    };
  }

  static double decay(const double* a, const double* b, const strida::soft_nms_options& options) {
    double common = 1, areas[] = {1, 1};
    for (int axis = 0; axis < 2; ++axis) {
      common *= std::max(
          std::min(a[axis + 2], b[axis + 2]) - std::max(a[axis], b[axis]) + options.offset, 0.0);
      areas[0] *= a[axis + 2] - a[axis] + options.offset;
      areas[1] *= b[axis + 2] - b[axis] + options.offset;
    }
    const double iou = common > 0 && std::isfinite(areas[0] + areas[1])
                           ? common / (areas[0] + areas[1] - common)
                           : 0;
    if (options.method == method::gaussian) return std::exp(-iou * iou / options.sigma);
    return iou < options.iou_threshold ? 1 : options.method == method::linear ? 1 - iou : 0;
  }

  static arrays expected(const array& boxes, array scores, index capacity,
                         const strida::soft_nms_options& options) {
    arrays all{array({capacity}), array({capacity}, -1)};
    std::vector<index> left(scores.shape[0]);
    std::iota(left.begin(), left.end(), 0);
    index picked = 0;
    for (; picked < capacity && !left.empty(); ++picked) {
      const index best = *std::ranges::max_element(
          left, {}, [&](index row) { return std::isnan(scores(row)) ? INFINITY : scores(row); });
      all[0](picked) = scores(best);
      all[1](picked) = static_cast<double>(best);
      for (const index row : left) scores(row) *= decay(&boxes(best, 0), &boxes(row, 0), options);
      std::erase_if(left,
                    [&](index row) { return row == best || scores(row) < options.min_score; });
    }
    all.emplace_back(shape{}, static_cast<double>(picked));
    all.emplace_back(shape{}, left.empty() ? 0.0 : 1.0);
    return all;
  }

  static problem drawn(draw& d) {
    const index count = d.extent(40, 9000);
    const strida::soft_nms_options options{d.option({0.0, 0.25, 0.5}, {-1.0, 2.0}), 0.5,
                                           d.option({0x1p-6, 0.25, -2.0}, {double{NAN}}),
                                           d.choice<method>(3), d.option({0, 1}, {2})};
    const index capacity = d.is_large()               ? 3000
                           : count > 200 || count < 0 ? 20
                                                      : d.rng.between(count / 2, count + 2);
    array boxes =
        d.multiples({count, d.agreeing(4)}, 0, d.is_large() ? 200 : d.rng.among({4, 20}), 1);
    for (std::size_t i = 0; i < boxes.values.size(); ++i) {
      if (i % 4 > 1)
        boxes.values[i] = boxes.values[i - 2] + static_cast<double>(d.rng.between(0, 9));
    }
    array scores = d.data({d.agreeing(count)});
    // Their products would underflow.
    for (double& score : scores.values) score = std::abs(score) < 1e-9 ? 0 : score;
    return {.inputs = {{d.spoiled(boxes, meaning::only_non_finite)}, {scores}},
            .outputs = {{{capacity}},
                        {{capacity}, element::int64},
                        {{}, element::int32},
                        {{}, element::int32}},
            .run = calling(options),
            .reference = [=](const arrays& in,
                             const array&) { return expected(in[0], in[1], capacity, options); },
            .is_weighted = false};
  }

  /// A detector's proposals: about 20 for each object, on as large an image as they need.
  static job proposals(index count) {
    const float side = 25 * std::sqrt(static_cast<float>(count));
    const sample boxes = table({count, 4}, [=](index i) -> std::vector<float> {
      const noise place{0, side, 1};
      const float x = place(i / 20 * 2) + uniform(-9, 9),
                  y = place(i / 20 * 2 + 1) + uniform(-9, 9);
      return {x, y, x + uniform(40, 90), y + uniform(40, 90)};
    });
    return {
        {boxes, random_values({count})}, {random_values({count})}, calling({}), {}, traffic::none};
  }

  static void timed(jobs& list) {
    list.time("soft_nms", forward_only, proposals(fit(3000)));
    list.scale("soft_nms", "boxes", [](index t) { return proposals(3000 * t); });
  }

  static void edges(executor& ex) {
    const placed<T, 2> boxes(ex, array({4, 4}, {0, 0, 2, 1, 0, 0, 1, 1, 0, 0, 2, 1, 5, 5, 5, 5}));
    const placed<T, 1> scores(ex, array({4}, {1, 1, 1, 0.25}));
    // The first of equals wins, an overlap at the threshold counts, and no area is no overlap.
    const auto found = strida::soft_nms(ex, boxes.view, scores.view, {.iou_threshold = 0.5});
    check_values(values_of(ex, found.indices.view()), {0, 1, 3});
    check_values(values_of(ex, found.values.view()), {1, 0.5, 0.25});
    check_error(
        [&] {
          strida::soft_nms(ex, boxes.view, scores.view, {.sigma = 0, .method = method::gaussian});
        },
        {"soft_nms", "sigma"});
  }
};

STRIDA_CASE(soft_nms, "soft_nms");

}  // namespace test::cases
