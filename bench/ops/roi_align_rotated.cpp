#include "harness.hpp"

namespace bench::roi_align_rotated_cases {
namespace {

/// Oriented R-CNN's box head: 512 rois in each image of 1024 x 1024 pixels.
void run(bool nhwc, trial& state, executor& ex, bool backward) {
  const auto input = fit<4>({on_gpu ? 4 : 1, 256, 128, 128});
  const images<float> x(ex, input, nhwc), dx(ex, input, nhwc);
  const auto rois = random_rois(ex, input[0], fit(512), 1024, true);
  const images<float> y(ex, {rois.extent(0), input[1], 7, 7}, nhwc);
  const auto aligned = strida::roi_align_rotated(strida::with_grad(x.view, dx.view), rois,
                                                 {{7, 7}, static_cast<double>(input[3]) / 1024, 2});
  measure(state, ex, bytes_of(x.view, y.view), aligned, y.view, backward);
}

const bool registered = [] {
  for (const bool nhwc : {false, true}) {
    add_passes(std::string("roi_align_rotated/7x7") + layout_name(nhwc) + "/float",
               {.scatters = true}, std::bind_front(run, nhwc));
  }
  return true;
}();

}  // namespace
}  // namespace bench::roi_align_rotated_cases
