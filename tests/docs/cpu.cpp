// Runs the manual's code. Each case declares what its blocks take for granted.

#include <iostream>
#include <sstream>

#include "support/checks.hpp"

namespace test::manual {
namespace {

#include "functor.inc"

constexpr int n = 2, c = 2, h = 4, w = 4;

/// Images of ones, sampled at their centres.
struct sampling {
  executor ex;
  std::vector<float> memory = std::vector<float>(6 * n * c * h * w);
  strida::view<float, 4> image = part(0, 1), grid = part(1, 0), out = part(2, filler),
                         d_image = part(3, filler), d_grid = part(4, filler), d_out = part(5, 1);

  strida::view<float, 4> part(int number, float value) {
    float* const first = memory.data() + number * n * c * h * w;
    std::fill_n(first, n * c * h * w, value);
    return number % 3 == 1 ? strida::make_view(first, {n, h, w, 2})
                           : strida::make_view(first, {n, c, h, w});
  }
};

TEST_CASE("manual: views") {
  float pixels[n * c * h * w] = {0, 1, 2};
  const int count = 2;
#include "views.inc"
  CHECK(image(0, 0, 0, 1) == 1);
  CHECK(nhwc(0, 1, 0, 0) == 1);
  CHECK(every_other(1) == 2);
}

TEST_CASE_FIXTURE(sampling, "manual: expressions") {
  const float mean = 0.5, inv_std = 4;
#include "normalise.inc"
  CHECK(out(0, 0, 0, 0) == 2);

  const auto theta = d_out.slice(2, 0, 1).slice(3, 0, 3).select(2, 0);
  std::ostringstream printed;
  std::streambuf* const console = std::cout.rdbuf(printed.rdbuf());
#include "explain.inc"
  std::cout.rdbuf(console);
  CHECK(printed.str().starts_with("1 pass, 3072 bytes of workspace\nramp (384)\nramp (384)\n"));

  const auto x = image, y = d_out;
#include "map.inc"
  CHECK(out(0, 0, 0, 0) == doctest::Approx(1 / 1.5));
}

TEST_CASE_FIXTURE(sampling, "manual: gradients") {
  {
#include "backward.inc"
    CHECK(d_image(0, 0, 1, 1) == 4);
  }
  const auto source = image, target = d_out, flow = grid, d_flow = d_grid;
  const auto loss = out.select(0, 0).select(0, 0).select(0, 0).select(0, 0);
  // Each pixel holds its column, and the flow moves every sample a quarter of a pixel to the right.
  strida::assign(ex, source, strida::arange<float>(w));
  strida::assign(ex, target, -1);
  strida::assign(ex, flow.select(3, 0), 0.5 / w);
#include "value_and_grad.inc"
  CHECK(loss() == 1 + (0.25 + 1.25 + 2.25 + 0.75 * 3) / w);
  // A unit of the grid is w / 2 pixels, and both channels pull on it.
  constexpr double by_pixel = c * (w / 2.0) / (n * c * h * w);
  CHECK(d_flow(1, 1, 1, 0) == by_pixel);
  CHECK(d_flow(1, 1, 3, 0) == -3 * by_pixel);
  CHECK(d_flow(1, 1, 1, 1) == 0);
}

TEST_CASE("manual: executors") {
#include "cpu_executors.inc"
  CHECK(ex.threads() >= 1);
  CHECK(two.threads() == 2);
}

TEST_CASE("manual: suppression") {
  executor ex;
  float fields[] = {0, 0, 4, 2, 0, 0, 0, 4, 2, 0.1F};
  float ranks[] = {1, 2};
  const auto boxes = strida::make_view(fields, {2, 5});
  const auto scores = strida::make_view(ranks, {2});
  auto out = strida::empty<float>(ex, {300, 5});
#include "selection.inc"
  CHECK(out(0, 4) == 0.1F);
  CHECK(out(1, 2) == 0);
}

TEST_CASE("manual: voxels") {
  executor ex;
  float scan[] = {0.05F, 0.05F, 0.1F, 0.15F, 0.05F, 0.1F};
  const auto points = strida::make_view(scan, {2, 3});
#include "voxels.inc"
  CHECK(pooled.extent(0) == 1);
  CHECK(pooled(0, 0) == 0.15F);
}

TEST_CASE("manual: segments") {
  executor ex;
  constexpr int count = 2;
  const int keys[] = {1, 0, 1};
  const float rows[] = {3, 9, 5};
  const auto index = strida::make_view(keys, {3});
  const auto values = strida::make_view(rows, {3, 1});
#include "segments.inc"
  CHECK(means(1, 0) == 4);
}

TEST_CASE("manual: selections") {
  executor ex;
  const float places[] = {1, 2, 3, 90, 0, 0, 4, 5, 6};
  const auto points = strida::make_view(places, {3, 3});
  auto room = strida::eval(ex, strida::full({4, 3}, 9.0F));
#include "selections.inc"
  CHECK(count == 2);
  CHECK(kept(1, 2) == 6);
  CHECK(room(1, 0) == 4);
  CHECK(room(2, 0) == 0);
}

TEST_CASE("manual: points") {
  executor ex;
  const float places[] = {0, 0, 0, 0.5F, 0, 0, 3, 0, 0};
  const auto cloud = strida::make_view(places, {1, 3, 3});
  const auto centres = cloud.slice(1, 1, 3), features = cloud.permute({0, 2, 1});
#include "points.inc"
  CHECK(chosen(0, 1) == 2);
  CHECK(groups(0, 0, 0, 1) == 0.5F);
  CHECK(groups(0, 0, 1, 31) == 3);
#include "search_index.inc"
  CHECK(nearest(0, 1, 0) == 2);
}

TEST_CASE("manual: sites") {
  executor ex;
  constexpr int d = 4, capacity = 2, pooled_capacity = 9;
  int rows[] = {0, 0, 0, 0, 1, 0, 0, 0};
  float features[] = {3, 5};
  const auto coordinates = strida::make_view(rows, {2, 4});
  const auto values = strida::make_view(features, {2, 1});
  {
#include "sparse.inc"
    CHECK(pooled(1, 0) == 5);
  }
  {
    const auto sites = strida::make_sites(ex, coordinates, {n, d, h, w});
    const auto weight = strida::eval(ex, strida::full({1, 3, 3, 3, 1}, 2.0F));
    const float bias = -10;
#include "sparse_conv.inc"
    CHECK(back(0, 0) == 0);
    CHECK(back(1, 0) == 20);
  }
  const int used = 1;
  const auto count = strida::make_view(&used, {1});
  const strida::pool_map_options window{.kernel_size = 2};
#include "fixed_capacity.inc"
  CHECK(map.output().count()() == 1);
}

}  // namespace
}  // namespace test::manual
