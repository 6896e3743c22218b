#include "harness.hpp"

namespace bench::grid_sample_cases {
namespace {

struct sampling {
  std::string name;
  dims<4> input;
  dims<2> size;
  float zoom = 0;  ///< of a smooth warp, with border padding if above 1; 0 for random points
};

template <class T>
void run(trial& state, executor& ex, const sampling& job, bool nhwc, bool backward) {
  const dims<4> input = fit(job.input);
  const dims<2> size = fit(job.size);
  describe(state, input, size, job.zoom);
  const images<T> x(ex, input, nhwc), dx(ex, input, nhwc);
  const images<T> y(ex, {input[0], input[1], size[0], size[1]}, nhwc);
  const dims<4> points{input[0], size[0], size[1], 2};
  const auto grid = job.zoom > 0
                        ? generate<float>(ex, points, smooth_warp{2, 1, size[0], size[1], job.zoom})
                        : random<float>(ex, points, -1, 1);
  auto d_grid = strida::empty<float>(ex, points);
  const auto sampled = strida::grid_sample(
      strida::with_grad(x.view, dx.view), strida::with_grad(grid, d_grid),
      {.padding = job.zoom > 1 ? strida::padding::border : strida::padding::zeros});
  measure(state, ex, (backward ? 2 : 1) * bytes_of(x.view, grid) + bytes_of(y.view), sampled,
          y.view, backward);
}

void run_affine(trial& state, executor& ex, bool backward) {
  const auto theta = random<float, 3>(ex, {fit(batch_scale), 2, 3});
  auto d_theta = strida::empty<float>(ex, theta.shape());
  const auto grid = strida::affine_grid(strida::with_grad(theta, d_theta), {fit(1080), fit(1920)});
  auto y = random<float>(ex, grid.shape());
  describe(state, y.shape());
  measure(state, ex, bytes_of(y), grid, y, backward);
}

const bool registered = [] {
  add_passes("affine_grid/1080p/float", {}, run_affine);
  for (const sampling& job : {sampling{"C128", {24, 128, 64, 176}, {24, 176}},
                              {"C64", {24, 64, 64, 176}, {24, 176}},
                              {"C37_odd", {24, 37, 61, 173}, {23, 171}},
                              {"C4", {24 * batch_scale, 4, 64, 176}, {24, 176}},
                              {"1080p", {batch_scale, 3, 1080, 1920}, {1080, 1920}, 1},
                              {"C3_crowded", {batch_scale, 3, 512, 512}, {512, 512}, 2},
                              {"C64_crowded", {batch_scale, 64, 128, 128}, {128, 128}, 2}}) {
    for (const bool nhwc : {false, true}) {
      add_types("grid_sample/" + job.name + layout_name(nhwc),
                {.scatters = true, .in_half = job.name == (nhwc ? "C128" : "1080p")},
                [=]<class T>(T, trial& state, executor& ex, bool backward) {
                  run<T>(state, ex, job, nhwc, backward);
                });
    }
  }
  return true;
}();

}  // namespace
}  // namespace bench::grid_sample_cases
