#include "harness.hpp"

namespace bench::ps_roi_pool_cases {
namespace {

/// 128 rois in each of 4 images of 1344 x 1344 pixels, 32 to 532 pixels a side.
tensor<float, 2> random_rois(executor& ex) {
  std::vector<float> rois;
  for (int image = 0; image < 4; ++image) {
    for (int roi = 0; roi < 128; ++roi) {
      const float width = uniform(32, 532);
      const float height = uniform(32, 532);
      const float x = uniform(0, 1344 - width);
      const float y = uniform(0, 1344 - height);
      rois.insert(rois.end(), {static_cast<float>(image), x, y, x + width, y + height});
    }
  }
  return strida::copy_to(ex, strida::make_view(rois.data(), {512, 5}));
}

template <class T>
void run(trial& state, executor& ex, bool nhwc, bool backward) {
  const images<T> x(ex, {4, 1078, 84, 84}, nhwc);
  const images<T> dx(ex, x.view.shape(), nhwc);
  const auto rois = random_rois(ex);
  auto y = random<T, 4>(ex, {512, 22, 7, 7});
  const auto pooled = strida::ps_roi_pool(strida::with_grad(x.view, dx.view), rois,
                                          {{7, 7}, 1.0 / 16, strida::roi_convention::rfcn});
  measure(state, ex, bytes_of(x.view),
          [&] { backward ? strida::backward(ex, pooled, y) : strida::assign(ex, y, pooled); });
}

const bool registered = [] {
  for (const bool nhwc : {false, true}) {
    add_passes(
        nhwc ? "ps_roi_pool/512_rois/NHWC" : "ps_roi_pool/512_rois/NCHW",
        [=]<class T>(T, trial& state, executor& ex, bool backward) {
          run<T>(state, ex, nhwc, backward);
        },
        true);
  }
  return true;
}();

}  // namespace
}  // namespace bench::ps_roi_pool_cases
