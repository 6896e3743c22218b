// A program that never calls the vendor's runtime: copies, pinned memory and graphs.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "support/backbone_frame.hpp"
#include "support/checks.hpp"

namespace test::frame_cases {
namespace {

TEST_CASE("frames: a graph finds its own workspace, and copies pinned memory both ways") {
  const stream queue;
  executor ex{queue};
  auto in = strida::empty_pinned<float>(ex, {2, 3}), out = strida::empty_pinned<float>(ex, {2, 3});
  auto on_device = strida::empty<float>(ex, {3, 2});
  const graph recorded(ex, [&] {
    strida::copy_into(ex, on_device, in.permute({1, 0}));
    strida::assign(ex, on_device, on_device * 2);
    strida::copy_into(ex, out.flip(1), on_device.permute({1, 0}));
  });
  CHECK(ex.workspace_capacity() > 0);
  for (const float first : {1.0F, 11.0F}) {
    std::iota(in.data(), in.data() + 6, first);
    recorded.replay();
    ex.synchronize();
    for (int i = 0; i < 6; ++i) CHECK(out(i / 3, 2 - i % 3) == 2 * in(i / 3, i % 3));
  }
}

TEST_CASE("frames: a capture that fails leaves the stream usable") {
  const stream queue;
  executor ex{queue}, on_default_stream;
  auto x = strida::empty<float>(ex, {1});
  check_error([&] { graph(queue, [&] { strida::copy_to_host(ex, x); }); }, {"no graph capture"});
  check_error([&] { graph(on_default_stream, [] {}); }, {"the default stream"});
  graph(ex, [&] { strida::assign(ex, x, 3); }).replay();
  CHECK(strida::item(ex, x) == 3);
}

TEST_CASE("frames: the example's graph takes one scan after another" * large()) {
  const stream queue;
  executor ex{queue};
  example::backbone::frame frame(ex, {.points = 40, .voxels = 32, .sites = 64});
  const graph recorded(ex, [&] { frame.queue(); });
  const auto replay = [&](int count, float spacing) {
    std::vector<float> points;
    for (int i = 0; i < count; ++i)
      points.insert(points.end(), {10.01F + spacing * static_cast<float>(i), 0.07F, -1.05F, 0.5F});
    frame.load(strida::make_view(points, {count, 4}));
    recorded.replay();
    return points;
  };
  replay(32, 2);
  CHECK_THROWS_WITH(frame.result(), "a layer has more sites than were reserved");

  const std::vector<float> points = replay(12, 0.03F);
  const auto got = frame.result();
  const auto scan = strida::copy_to(ex, strida::make_view(points, {12, 4}));
  const auto at_once =
      example::backbone::run_backbone(ex, example::backbone::random_layers(ex), scan);
  const auto expected = strida::copy_to_host(ex, at_once);
  CHECK(*std::max_element(got.data(), got.data() + got.size()) > 0);
  CHECK(std::equal(got.data(), got.data() + got.size(), expected.data()));
  CHECK_THROWS_WITH(replay(41, 0), "the scan has more than 40 points");
}

}  // namespace
}  // namespace test::frame_cases
