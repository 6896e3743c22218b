// Fused pipelines behind a C interface, so that one Python process can time them beside their
// peers. All arrays are row-major.

#include <cstdint>
#include <map>
#include <strida/cpu.hpp>

#include "support/centerpoint.hpp"
#include "support/pipelines.hpp"
#include "support/scan.hpp"
#include "support/yolo_seg.hpp"

namespace {

using std::int64_t;
using strida::make_view;

strida::cpu::executor& executor() {
  static strida::cpu::executor ex;
  return ex;
}

}  // namespace

extern "C" {

/// Gives the number of points, or prints an error and gives -1. `out` then points to (points, 4),
/// until the next call. With 0 for `floats_per_point`, a raw scan's columns tell it.
int64_t read_scan(const void** out, const char* path, int64_t floats_per_point) try {
  static std::vector<std::array<float, 4>> points;
  points = example::read_scan<4>(
      path, floats_per_point != 0 ? std::optional(floats_per_point) : std::nullopt, stderr);
  *out = points.data();
  return std::ssize(points);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return -1;
}

void warp_and_normalise(float* out, const float* image, const float* theta, const float* mean,
                        const float* inverse_deviation, int64_t n, int64_t c, int64_t h,
                        int64_t w) {
  const auto grid = affine_grid(make_view(theta, {n, 2, 3}), {h, w});
  const auto warped = grid_sample(make_view(image, {n, c, h, w}), grid);
  assign(executor(), make_view(out, {n, c, h, w}),
         (warped - make_view(mean, {c, 1, 1})) * make_view(inverse_deviation, {c, 1, 1}));
}

void photometric_loss(float* loss, float* d_flow, const float* image, const float* flow,
                      const float* target, int64_t n, int64_t c, int64_t h, int64_t w) {
  const auto grid = strida::identity_grid({h, w}) +
                    with_grad(make_view(flow, {n, h, w, 2}), make_view(d_flow, {n, h, w, 2}));
  const auto warped = grid_sample(make_view(image, {n, c, h, w}), grid);
  value_and_grad(executor(), make_view(loss, {1}),
                 mean(abs(warped - make_view(target, {n, c, h, w}))));
}

void fuse_cameras(float* out, const strida::half* features, const float* projections, int64_t c,
                  int64_t h, int64_t w) {
  assign(executor(), make_view(out, {c, 200, 200}),
         example::birds_eye_view(make_view(features, {6, c, h, w}),
                                 make_view(projections, {6, 3, 4}), 200, 50));
}

void detect_boxes(float* out, const float* anchors, const float* deltas, const float* scores,
                  int64_t n) {
  example::detector(executor(), n, 300)
      .run(executor(), make_view(out, {300, 6}), make_view(anchors, {1, 5, n}),
           make_view(deltas, {1, 5, n}), make_view(scores, {n}));
}

void pool_scan(float* out, float* d_features, const float* points, const float* features,
               const float* d_out, int64_t p, int64_t c) {
  const example::scan_pyramid<strida::host_space> pyramid(executor(), make_view(points, {p, 3}));
  const auto map =
      pyramid.birds_eye_map(with_grad(make_view(features, {p, c}), make_view(d_features, {p, c})));
  value_and_grad(executor(), make_view(out, map.shape()), map, make_view(d_out, map.shape()));
}

void around_yolo(float* input, float* found, bool* masks, const std::uint8_t* bgr,
                 const float* head, const float* shapes, int64_t h, int64_t w) {
  using model = example::yolo_seg<strida::cpu::executor>;
  static model steps(executor());
  constexpr int64_t side = model::side;
  assign(executor(), make_view(input, {1, 3, side, side}),
         model::letterbox(make_view(bgr, {h, w, 3})));
  steps.decode(executor(), make_view(found, {model::most, 6}),
               make_view(masks, {model::most, side, side}), make_view(head, {model::fields, 8400}),
               make_view(shapes, {model::prototypes, side / 4, side / 4}));
}

void around_centerpoint(float* decorated, float* canvas, float* found, const float* points,
                        const float* features, const float* heat, const float* boxes, int64_t p) {
  using model = example::centerpoint<strida::cpu::executor>;
  static std::map<int64_t, model> by_points;
  model& steps = by_points.try_emplace(p, executor(), p).first->second;
  steps.decorate(executor(), make_view(decorated, {model::most_pillars, model::most_points, 8}),
                 make_view(points, {p, 3}));
  steps.scatter(executor(), make_view(canvas, {1, 64, 1, model::side, model::side}),
                make_view(features, {model::most_pillars, 64}));
  steps.decode(executor(), make_view(found, {model::most, 9}),
               make_view(heat, {1, 10, model::cells, model::cells}),
               make_view(boxes, {8, model::cells, model::cells}));
}
}
