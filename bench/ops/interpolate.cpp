#include "harness.hpp"

namespace bench::interpolate_cases {
namespace {

using strida::resize_mode;

struct resizing {
  std::string name;
  dims<4> input;
  dims<2> size;
  resize_mode mode;
  bool antialias = false;
};

template <class T>
void run(trial& state, executor& ex, const resizing& job, bool nhwc, bool backward) {
  const dims<4> input = fit(job.input);
  const dims<2> size = fit(job.size);
  describe(state, input, size, job.mode == resize_mode::nearest ? "'nearest'" : "'bilinear'",
           int{job.antialias});
  const images<T> x(ex, input, nhwc), dx(ex, input, nhwc);
  const images<T> y(ex, {input[0], input[1], size[0], size[1]}, nhwc);
  const auto resized =
      strida::interpolate(strida::with_grad(x.view, dx.view),
                          {.size = size, .mode = job.mode, .antialias = job.antialias});
  measure(state, ex, bytes_of(x.view, y.view), resized, y.view, backward);
}

const bool registered = [] {
  const dims<4> features{batch_scale, 256, 64, 64}, frames{batch_scale, 3, 1080, 1920};
  for (const resizing& job :
       {resizing{"nearest_x2", features, {128, 128}, resize_mode::nearest},
        {"bilinear_x2", features, {128, 128}, resize_mode::bilinear},
        {"1080p_shrink", frames, {450, 800}, resize_mode::bilinear},
        {"1080p_antialias", frames, {450, 800}, resize_mode::bilinear, true}}) {
    for (const bool nhwc : {false, true}) {
      add_types("interpolate/" + job.name + layout_name(nhwc),
                {.in_half = job.name == "bilinear_x2"},
                [=]<class T>(T, trial& state, executor& ex, bool backward) {
                  run<T>(state, ex, job, nhwc, backward);
                });
    }
  }
  return true;
}();

}  // namespace
}  // namespace bench::interpolate_cases
