// Fused pipelines behind a C interface, so that one Python process can time them beside their
// peers. All arrays are row-major.

#include <cstdint>
#include <strida/cpu.hpp>

#include "support/pipelines.hpp"

namespace {

using std::int64_t;
using strida::make_view;

strida::cpu::executor& executor() {
  static strida::cpu::executor ex;
  return ex;
}

}  // namespace

extern "C" {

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
}
