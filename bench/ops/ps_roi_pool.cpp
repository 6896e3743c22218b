#include "harness.hpp"

namespace bench::ps_roi_pool_cases {
namespace {

/// R-FCN's head: 128 rois in each of 4 images of 1344 x 1344 pixels.
template <class T>
void run(trial& state, executor& ex, bool nhwc, bool backward) {
  const int64_t classes = fit(22), side = fit(84), each = fit(128);
  const dims<4> input{4, classes * 49, side, side};
  describe(state, input, each);
  const images<T> x(ex, input, nhwc), dx(ex, input, nhwc);
  const auto rois = random_rois(ex, 4, each, 1344);
  auto y = random<T, 4>(ex, {4 * each, classes, 7, 7});
  const auto pooled =
      strida::ps_roi_pool(strida::with_grad(x.view, dx.view), rois,
                          {{7, 7}, static_cast<double>(side) / 1344, strida::roi_convention::rfcn});
  measure(state, ex, bytes_of(x.view), pooled, y, backward);
}

const bool registered = [] {
  for (const bool nhwc : {false, true}) {
    add_types(std::string("ps_roi_pool/512_rois") + layout_name(nhwc),
              {.scatters = true, .in_half = !nhwc},
              [=]<class T>(T, trial& state, executor& ex, bool backward) {
                run<T>(state, ex, nhwc, backward);
              });
  }
  return true;
}();

}  // namespace
}  // namespace bench::ps_roi_pool_cases
