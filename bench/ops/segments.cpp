#include "harness.hpp"

namespace bench::segment_cases {
namespace {

/// Forward includes the grouping.
template <class Reduce>
void add_scatter(const std::string& name, int64_t groups, int64_t used, Reduce reduce) {
  add_passes(name + "/float", {}, [=](trial& state, executor& ex, bool backward) {
    const int64_t rows = fit(70000 * batch_scale), count = fit(groups), channels = fit(64);
    describe(state, rows, channels, count, fit(used));
    const auto index = random<std::int64_t, 1>(ex, {rows}, 0, static_cast<float>(fit(used)) - 0.5F);
    const auto x = random<float, 2>(ex, {rows, channels});
    auto dx = random<float>(ex, x.shape()), y = random<float, 2>(ex, {count, channels});
    auto kept = strida::make_segments(ex, index, count);
    measure(state, ex, bytes_of(x, y), [&] {
      if (backward) return strida::backward(ex, reduce(with_grad(x, dx), kept), y);
      strida::update_segments(ex, kept, index);
      strida::assign(ex, y, reduce(with_grad(x, dx), kept));
    });
  });
}

/// Six cameras' frustums, as (camera, depth, row, column). Their rays fan out from the middle.
struct frustum {
  int64_t depths = fit(118), rows = fit(32), cols = fit(88), side = fit(360);

  STRIDA_HOST_DEVICE int64_t size() const { return 6 * depths * rows * cols; }

  STRIDA_HOST_DEVICE int64_t pixel(int64_t point) const {
    return point / (depths * rows * cols) * rows * cols + point % (rows * cols);
  }

  STRIDA_HOST_DEVICE int64_t cell(int64_t point) const {
    const int64_t ray = point / (depths * rows * cols) * cols + point % cols;
    const int64_t step = point / (rows * cols) % depths;
    const float angle = 6.283F * static_cast<float>(ray) / static_cast<float>(6 * cols);
    const float reach = 0.49F * static_cast<float>(step) / static_cast<float>(depths);
    const auto along = [&](float share) {
      return static_cast<int64_t>((0.5F + reach * share) * static_cast<float>(side));
    };
    return along(cosf(angle)) * side + along(sinf(angle));
  }
};

struct ranks_of {
  frustum points;
  int which;

  STRIDA_HOST_DEVICE int64_t operator()(int64_t point) const {
    return which == 0 ? point : which == 1 ? points.pixel(point) : points.cell(point);
  }
};

const bool registered = [] {
  const auto mean = [](const auto& x, const auto& groups) {
    return strida::segment_mean(x, groups);
  };
  const auto most = [](const auto& x, const auto& groups) {
    return strida::segment_max(x, groups);
  };
  add_scatter("scatter/mean/even", 16000, 16000, mean);
  add_scatter("scatter/mean/one_group", 16000, 1, mean);
  add_scatter("scatter/max/even", 16000, 16000, most);
  add_scatter("scatter/max/one_group", 16000, 1, most);
  for (const bool lifts : {false, true}) {
    add_passes(lifts ? "bev_pool/v2/float" : "bev_pool/v1/float", {},
               [=](trial& state, executor& ex, bool backward) {
                 const frustum points;
                 const int64_t channels = fit(80);
                 describe(state, points.depths, points.rows, points.cols, points.side, channels);
                 const auto ranks = [&](int which) {
                   return generate<std::int32_t, 1>(ex, {points.size()}, ranks_of{points, which});
                 };
                 const auto of_depth = ranks(0), of_pixel = ranks(1), of_cell = ranks(2);
                 const dims<4> grid{1, 1, points.side, points.side};
                 const auto x = random<float, 2>(
                     ex, {lifts ? 6 * points.rows * points.cols : points.size(), channels});
                 const auto depth = random<float, 1>(ex, {points.size()});
                 auto dx = random<float>(ex, x.shape());
                 auto d_depth = random<float>(ex, depth.shape());
                 auto y = random<float, 5>(ex, {1, channels, 1, points.side, points.side});
                 if (lifts) {
                   return measure(state, ex, bytes_of(x, depth, of_depth, of_pixel, of_cell, y),
                                  strida::bev_pool_v2(with_grad(depth, d_depth), with_grad(x, dx),
                                                      of_depth, of_pixel, of_cell, grid),
                                  y, backward);
                 }
                 const auto cells = strida::make_segments(ex, of_cell, points.side * points.side);
                 measure(state, ex, bytes_of(x, y), strida::bev_pool(with_grad(x, dx), cells, grid),
                         y, backward);
               });
  }
  return true;
}();

}  // namespace
}  // namespace bench::segment_cases
