// Fused pipelines behind a C interface, so that one Python process can time them beside their
// peers. All arrays are row-major floats.

#include <cstdint>
#include <strida/cpu.hpp>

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
}
