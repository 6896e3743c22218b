#include "harness.hpp"

namespace bench::ps_roi_align_cases {
namespace {

/// R-FCN's head: 300 rois in each of 4 images of 1344 x 1344 pixels.
void run(bool nhwc, trial& state, executor& ex, bool backward) {
  const int64_t classes = fit(22), side = fit(84), each = fit(300);
  const dims<4> input{4, classes * 49, side, side};
  describe(state, input, each);
  const images<float> x(ex, input, nhwc), dx(ex, input, nhwc);
  const auto rois = random_rois(ex, 4, each, 1344);
  auto y = random<float, 4>(ex, {4 * each, classes, 7, 7});
  const auto pooled = strida::ps_roi_align(strida::with_grad(x.view, dx.view), rois,
                                           {{7, 7}, static_cast<double>(side) / 1344, 2});
  measure(state, ex, bytes_of(x.view, y), pooled, y, backward);
}

const bool registered = [] {
  for (const bool nhwc : {false, true}) {
    add_passes(std::string("ps_roi_align/1200_rois") + layout_name(nhwc) + "/float",
               {.scatters = true}, std::bind_front(run, nhwc));
  }
  return true;
}();

}  // namespace
}  // namespace bench::ps_roi_align_cases
