#include "harness.hpp"

namespace bench::point_cases {
namespace {

/// Thin, as a street is.
tensor<float, 3> clouds_of(executor& ex, int64_t count, int64_t size) {
  auto points = random<float, 3>(ex, {count, size, 3}, -30, 30);
  const auto heights = points.view().select(2, 2);
  strida::assign(ex, heights, heights / 30);
  return points;
}

template <class Make>
void add_search(const std::string& name, const Make& make) {
  add(name + "/float/forward", [=](trial& state, executor& ex) {
    const dims<3> sizes = fit(dims<3>{on_gpu ? 8 : 1, 16384, 4096});
    describe(state, sizes);
    const auto points = clouds_of(ex, sizes[0], sizes[1]),
               queries = clouds_of(ex, sizes[0], sizes[2]);
    const auto search = make(points.view(), queries.view());
    auto out = strida::eval(ex, search);
    measure(state, ex, [&] { strida::assign(ex, out, search); });
  });
}

void group(trial& state, executor& ex, bool backward) {
  const dims<4> shape = fit(dims<4>{4, 64, 1024, 32});
  const int64_t points = fit(4096);
  describe(state, shape, points);
  const auto indices = random<std::int32_t, 3>(ex, {shape[0], shape[2], shape[3]}, 0,
                                               static_cast<float>(points - 1));
  auto x = random<float, 3>(ex, {shape[0], shape[1], points}), dx = random<float>(ex, x.shape());
  auto y = random<float>(ex, shape);
  measure(state, ex, bytes_of(x, indices, y), strida::group_points(with_grad(x, dx), indices), y,
          backward);
}

void pool(trial& state, executor& ex, bool backward) {
  const dims<4> shape = fit(dims<4>{batch_scale, 10, 180, 180});
  describe(state, shape);
  auto x = random<float>(ex, shape), dx = random<float>(ex, shape), y = random<float>(ex, shape);
  measure(state, ex, bytes_of(x, y), strida::max_pool2d(with_grad(x, dx), {3, 1, 1}), y, backward);
}

void rank(trial& state, executor& ex) {
  const dims<2> sizes = fit(dims<2>{324000, 500});
  describe(state, sizes);
  const auto x = random<float, 1>(ex, {sizes[0]});
  auto best = strida::topk(ex, x, sizes[1]);
  measure(state, ex, [&] { strida::topk(ex, best.values, best.indices, x); });
}

void locate(trial& state, executor& ex) {
  const auto points = clouds_of(ex, 1, fit(120000));
  const auto boxes = table_of(ex, fit(100), [](int64_t) -> std::vector<float> {
    return {uniform(-30, 30), uniform(-30, 30), 0, 4, 2, 1.5F, uniform(-3.1F, 3.1F)};
  });
  const auto owners = strida::points_in_boxes(points, unsqueeze(boxes, 0));
  auto out = strida::eval(ex, owners);
  measure(state, ex, [&] { strida::assign(ex, out, owners); });
}

const bool registered = [] {
  add_search("farthest_points", [](auto points, auto queries) {
    return strida::farthest_points(points, queries.extent(1));
  });
  add_search("knn",
             [](auto points, auto queries) { return strida::knn(points, queries, fit(16)); });
  add_search("ball_query", [](auto points, auto queries) {
    return strida::ball_query(points, queries, {0.8, 32});
  });
  add_passes("group_points/float", {.scatters = true}, group);
  add_passes("max_pool2d/float", {.scatters = true}, pool);
  add("topk/float/forward", rank);
  add("points_in_boxes/float/forward", locate);
  return true;
}();

}  // namespace
}  // namespace bench::point_cases
