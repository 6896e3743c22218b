// Mask R-CNN's box head, mask head and mask targets, in images of 1024 x 1024 pixels.

#include "harness.hpp"

namespace bench::roi_align_cases {
namespace {

struct aligning {
  std::string name;
  dims<4> input;
  int64_t rois_per_image;
  int64_t bins;
  int sampling_ratio;
};

template <class T>
void run(trial& state, executor& ex, const aligning& job, bool nhwc, bool backward) {
  const dims<4> input = fit(job.input);
  const int64_t each = fit(job.rois_per_image), bins = fit(job.bins);
  describe(state, input, each, bins, job.sampling_ratio);
  const images<T> x(ex, input, nhwc), dx(ex, input, nhwc);
  const images<T> y(ex, {input[0] * each, input[1], bins, bins}, nhwc);
  const auto rois = random_rois(ex, input[0], each, 1024);
  const auto aligned = strida::roi_align(
      strida::with_grad(x.view, dx.view), rois,
      {{bins, bins}, static_cast<double>(input[3]) / 1024, job.sampling_ratio, true});
  measure(state, ex, bytes_of(x.view, y.view), aligned, y.view, backward);
}

const bool registered = [] {
  constexpr int batch = on_gpu ? 4 : 1;
  for (const aligning& job : {aligning{"7x7", {batch, 256, 128, 128}, 512, 7, 2},
                              {"14x14", {batch, 256, 128, 128}, 128, 14, 2},
                              {"7x7_adaptive", {batch, 256, 64, 64}, 512, 7, 0},
                              {"masks", {8 * batch, 1, 1024, 1024}, 16, 28, 0}}) {
    for (const bool nhwc : {false, true}) {
      if (nhwc && job.input[1] == 1) continue;
      add_types("roi_align/" + job.name + layout_name(nhwc),
                {.scatters = true, .in_half = job.name == "7x7"},
                [=]<class T>(T, trial& state, executor& ex, bool backward) {
                  run<T>(state, ex, job, nhwc, backward);
                });
    }
  }
  return true;
}();

}  // namespace
}  // namespace bench::roi_align_cases
