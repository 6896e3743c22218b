#include "harness.hpp"

namespace bench::upsample_bicubic2d_cases {
namespace {

struct resizing {
  std::string name;
  dims<4> input;
  dims<2> size;
};

template <class T>
void run(trial& state, executor& ex, resizing job, bool nhwc, bool backward) {
  job.input[0] *= batch_scale;
  const dims<4> input = fit(job.input);
  const dims<2> size = fit(job.size);
  describe(state, input, size, "'bicubic'");
  const images<T> x(ex, input, nhwc), dx(ex, input, nhwc);
  const images<T> y(ex, {input[0], input[1], size[0], size[1]}, nhwc);
  const auto resized = strida::upsample_bicubic2d(strida::with_grad(x.view, dx.view), {size});
  measure(state, ex, bytes_of(x.view, y.view), resized, y.view, backward);
}

const bool registered = [] {
  for (const resizing& job : {resizing{"32x32x32x32", {32, 32, 32, 32}, {64, 64}},
                              {"8x64x64x64", {8, 64, 64, 64}, {128, 128}},
                              {"1080p", {1, 3, 1080, 1920}, {2160, 3840}},
                              {"7x21x93x75_odd", {7, 21, 93, 75}, {217, 171}},
                              {"1080p_to_224", {1, 3, 1080, 1920}, {224, 224}}}) {
    for (const bool nhwc : {false, true}) {
      add_types("bicubic/" + job.name + layout_name(nhwc), {.in_half = job.name == "1080p"},
                [=]<class T>(T, trial& state, executor& ex, bool backward) {
                  run<T>(state, ex, job, nhwc, backward);
                });
    }
  }
  return true;
}();

}  // namespace
}  // namespace bench::upsample_bicubic2d_cases
