#include <cmath>

#include "harness.hpp"

namespace bench::grid_sample_cases {
namespace {

struct sampling {
  const char* name;
  strida::dims<4> input;
  std::int64_t rows;
  std::int64_t cols;
  bool smooth;  // else uniformly random points
};

/// A turn of about three degrees with a ripple of a few pixels.
float smooth_warp(const sampling& job, std::int64_t i) {
  const float x =
      2 * (static_cast<float>(i / 2 % job.cols) + 0.5F) / static_cast<float>(job.cols) - 1;
  const float y =
      2 * (static_cast<float>(i / 2 / job.cols % job.rows) + 0.5F) / static_cast<float>(job.rows) -
      1;
  return i % 2 == 0 ? 0.97F * x - 0.03F * y + 0.01F * std::sin(9 * y)
                    : 0.97F * y + 0.09F * x + 0.01F * std::sin(7 * x);
}

template <class T>
void run(trial& state, executor& ex, const sampling& job, bool nhwc, bool backward) {
  const strida::dims<4> points{job.input[0], job.rows, job.cols, 2};
  state.set_label(strida::detail::join(job.input, ", ", points));
  const images<T> x(ex, job.input, nhwc);
  const images<T> y(ex, {job.input[0], job.input[1], job.rows, job.cols}, nhwc);
  const auto grid = generate<float>(ex, points, [&](std::int64_t i) {
    return job.smooth ? smooth_warp(job, i) : uniform(-1, 1);
  });
  if (!backward) {
    return measure(state, ex, bytes_of(x.view, grid, y.view),
                   [&] { strida::assign(ex, y.view, strida::grid_sample(x.view, grid)); });
  }
  const images<T> dx(ex, job.input, nhwc);
  auto d_grid = strida::empty<float>(ex, points);
  measure(state, ex, bytes_of(x.view, grid, y.view, dx.view, d_grid), [&] {
    strida::backward(
        ex,
        strida::grid_sample(strida::with_grad(x.view, dx.view), strida::with_grad(grid, d_grid)),
        y.view);
  });
}

const bool registered = [] {
  for (const sampling& job : {sampling{"C128", {24, 128, 64, 176}, 24, 176, false},
                              {"C64", {24, 64, 64, 176}, 24, 176, false},
                              {"C37_odd", {24, 37, 61, 173}, 23, 171, false},
                              {"C4", {24 * batch_scale, 4, 64, 176}, 24, 176, false},
                              {"1080p", {batch_scale, 3, 1080, 1920}, 1080, 1920, true}}) {
    for (const bool nhwc : {false, true}) {
      add_passes(
          std::string("grid_sample/") + job.name + (nhwc ? "/NHWC" : "/NCHW"),
          [=]<class T>(T, trial& state, executor& ex, bool backward) {
            run<T>(state, ex, job, nhwc, backward);
          },
          true);
    }
  }
  return true;
}();

}  // namespace
}  // namespace bench::grid_sample_cases
