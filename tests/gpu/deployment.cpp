// Workspaces, graph capture and 64-bit offsets, on any GPU backend.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "reference/sampling.hpp"
#include "reference/sparse.hpp"
#include "support/checks.hpp"
#include "support/pipelines.hpp"

namespace test::deployment_cases {
namespace {

template <class T, int Rank>
void upload(executor& ex, const placed<T, Rank>& to, const array& values) {
  strida::assign(ex, to.view, placed<T, Rank>(ex, values).view);
}

TEST_CASE("deployment: a graph of forward and backward replays with other data") {
  const stream queue;
  executor ex{queue.handle()};
  random rng(1);
  const placed<float, 4> x(ex, blank({2, 5, 8, 9}));
  const placed<float, 4> dx(ex, blank({2, 5, 8, 9}));
  const placed<float, 4> grid(ex, blank({2, 6, 7, 2}));
  const placed<float, 4> y(ex, blank({2, 5, 6, 7}));
  const auto calls = [&] {
    const auto warped = strida::grid_sample(strida::with_grad(x.view, dx.view), grid.view);
    strida::assign(ex, y.view, warped);
    strida::backward(ex, warped, 1);
  };
  check_error([&] { graph(queue, calls); }, {"workspace", "before graph capture"});

  const std::size_t bytes = ex.workspace_bytes(calls);
  auto workspace = strida::empty<std::byte>(ex, {bytes});
  ex.use_workspace(workspace.data(), bytes);
  const graph recorded(queue, calls);
  check_close(y.read(), blank({2, 5, 6, 7}));
  for (int frame = 0; frame < 2; ++frame) {
    const array image = rounded_to<float>(rng.uniform({2, 5, 8, 9}, 0, 1));
    const array points = rng.multiples({2, 6, 7, 2}, -1, 1, 0x1p-10);
    upload(ex, x, image);
    upload(ex, grid, points);
    recorded.replay();
    const auto expected =
        reference::grid_sample(image, points, array({2, 5, 6, 7}, 1), {0, 0, false});
    check_close(y.read(), expected.out, tolerance_for<float>(1));
    check_close(dx.read(), expected.d_input, tolerance_for<float>(1));
  }
  CHECK(ex.workspace_capacity() == 0);

  ex.use_workspace(workspace.data(), bytes - 1);
  const strida::status outcome = strida::try_call(calls);
  CHECK_FALSE(outcome.ok());
  CHECK(std::string(outcome.message()).find(std::to_string(bytes) + " bytes") != std::string::npos);
  check_error([&] { ex.use_workspace(workspace.data() + 4, bytes); }, {"aligned to 256"});
}

TEST_CASE("deployment: a workspace that does not fit throws, and the executor goes on") {
  executor ex;
  const placed<float, 4> x(ex, array({1, 1, 2, 2}, 3));
  const auto mean_of_resized = [&](index side) {
    return values_of(ex, strida::mean(strida::interpolate(x.view, {{side, side}})));
  };
  check_values(mean_of_resized(9), {3});
  check_error([&] { mean_of_resized(1 << 20); }, {"out of memory"});
  check_values(mean_of_resized(9), {3});
}

TEST_CASE("deployment: a sparse pipeline replays with other sites, after the workspace has grown") {
  const stream queue;
  executor ex{queue.handle()};
  const placed<std::int32_t, 2> coordinates(ex, array({3, 4}));
  const placed<std::int32_t, 1> count(ex, array({1}));
  const placed<float, 2> values(ex, array({3, 1}, {5, 7, 6}));
  const placed<float, 2> pooled(ex, blank({2, 1}));
  auto sites = strida::reserve_sites(ex, {1, 2, 2, 6}, 3);
  auto map = strida::reserve_pool_map(ex, sites, {.kernel_size = 2}, 2);
  const graph recorded(queue, [&] {
    strida::update_sites(ex, sites, coordinates.view, count.view);
    strida::update_pool_map(ex, map, sites);
    strida::assign(ex, pooled.view, strida::sparse_max_pool3d(values.view, map));
  });
  check_error(
      [&] { graph(queue, [&] { strida::update_pool_map(ex, map, sites), ex.synchronize(); }); },
      {"capture"});
  strida::reserve_sites(ex, {1, 2, 2, 6}, 100000);

  const auto replay = [&](const std::vector<double>& columns, double used) {
    upload(ex, coordinates,
           array({3, 4}, {0, 0, 0, columns[0], 0, 0, 0, columns[1], 0, 0, 0, columns[2]}));
    upload(ex, count, array({1}, used));
    recorded.replay();
    return pooled.read();
  };
  check_values(replay({4, 0, 5}, 3), {7, 6});
  check_values(replay({1, 0, 5}, 2), {7, 0});
  check_values(values_of(ex, map.output().overflow()), {0});
  check_values(replay({4, 2, 0}, 3), {6, 7});
  check_values(values_of(ex, map.output().overflow()), {1});
  check_error([&] { replay({1, 1, 0}, 2); }, {"(0, 0, 0, 1) twice"});
  check_values(replay({4, 0, 5}, 3), {7, 6});
}

TEST_CASE("deployment: voxels and three kinds of convolution replay from a graph") {
  const stream queue;
  executor ex{queue.handle()};
  const placed<float, 2> points(ex, array({3, 3})), out(ex, blank({3, 1}));
  const placed<float, 5> weight(ex, array({1, 1, 1, 3, 1}, {1, 2, 3}));
  const auto packed = strida::pack_weights(ex, weight.view);
  auto voxels = strida::reserve_voxels(ex, 3, {{1, 1, 1}, {0, 0, 0, 7, 1, 1}, 3, true});
  auto near = strida::reserve_window_map(
      ex, voxels.sites(), {.kernel_size = {1, 3}, .kind = strida::window_kind::submanifold}, 3);
  auto down =
      strida::reserve_window_map(ex, voxels.sites(), {.kernel_size = {1, 3}, .stride = 2}, 2);
  const auto calls = [&] {
    strida::update_voxels(ex, voxels, points.view);
    strida::update_window_map(ex, near, voxels.sites());
    strida::update_window_map(ex, down, voxels.sites());
    const auto first = sparse_conv(voxel_mean(points.view.slice(1, 0, 1), voxels), packed, near);
    strida::assign(ex, out.view,
                   sparse_conv(sparse_conv(first, packed, down), packed, down.inverse()));
  };
  calls();
  const graph recorded(queue, calls);
  const auto replay = [&](double a, double b, double c) {
    upload(ex, points, array({3, 3}, {a, 0, 0, b, 0, 0, c, 0, 0}));
    recorded.replay();
    return out.read();
  };
  check_values(replay(2, NAN, 1), {2 * 31, 3 * 31 + 5, 0});
  check_values(values_of(ex, down.output().overflow()), {0});
  check_values(replay(5, 3, 1), {8, 24, 0});
  check_values(values_of(ex, down.output().overflow()), {1});
}

TEST_CASE("deployment: detection and voxels replay from a graph") {
  const stream queue;
  executor ex{queue.handle()};
  const placed<float, 3> anchors(ex,
                                 array({1, 5, 3}, {0, 1, 20, 0, 0, 0, 8, 9, 28, 4, 4, 4, 0, 0, 0})),
      deltas(ex, array({1, 5, 3}));
  const placed<float, 1> scores(ex, array({3}));
  const placed<float, 2> found(ex, blank({2, 6})), means(ex, blank({2, 1}));
  example::detector detector(ex, 3, 2);
  auto voxels = strida::reserve_voxels(ex, 2, {{10, 10, 10}, {1, 1, 1, 31, 11, 11}, 2});
  const auto calls = [&] {
    detector.run(ex, found.view, anchors.view, deltas.view, scores.view);
    strida::update_voxels(ex, voxels, found.view);
    strida::assign(ex, means.view, strida::voxel_mean(found.view.slice(1, 5, 6), voxels));
  };
  calls();
  const graph recorded(queue, calls);
  upload(ex, scores, array({3}, {0.5, 0.75, 1}));
  recorded.replay();
  check_values(found.read(), {24, 2, 8, 4, 0, 1, 5, 2, 8, 4, 0, 0.75});
  check_values(means.read(), {1, 0.75});
  upload(ex, scores, array({3}, {0.5, 0, 0}));
  recorded.replay();
  check_values(found.read(), {4, 2, 8, 4, 0, 0.5, 0, 0, 0, 0, 0, 0});
  check_values(means.read(), {0.5, 0});
}

/// Lends an executor what the Python extension does, out of memory that it has set aside.
template <class Executor>
class framework;

template <class Gpu>
class framework<strida::detail::gpu::executor<Gpu>> {
 public:
  explicit framework(executor& owner) : device_(owner.device()) {
    const std::vector<fault> blank{{0, alarm(), nullptr, {}}};
    *alarm() = 0;
    Gpu::copy(owner.stream(), record_.data(), blank.data(), sizeof(fault));
    Gpu::synchronize(owner.stream());
  }

  executor on(const stream& queue) {
    return {{queue.handle(), device_},
            {{take, this}, static_cast<fault*>(record_.data()), alarm()}};
  }

  int taken = 0;
  int returned = 0;

 private:
  using fault = strida::detail::gpu::fault;
  static constexpr std::size_t block = 1 << 20;
  static constexpr int blocks = 16;

  static strida::detail::buffer take(void* owner, std::size_t bytes) {
    auto& self = *static_cast<framework*>(owner);
    CHECK(Gpu::current_device() == self.device_);
    REQUIRE((bytes <= block && self.taken < blocks));
    return {static_cast<std::byte*>(self.memory_.data()) + block * self.taken++,
            [](void*, void* lender) { ++static_cast<framework*>(lender)->returned; }, owner};
  }
  std::int32_t* alarm() const { return static_cast<std::int32_t*>(alarm_.data()); }

  int device_;
  strida::detail::buffer memory_ = Gpu::allocate(block * blocks);
  strida::detail::buffer record_ = Gpu::allocate(sizeof(fault));
  strida::detail::buffer alarm_ = Gpu::allocate_mapped(sizeof(std::int32_t));
};

TEST_CASE("deployment: an executor on loan is made during capture, and keeps no memory") {
  executor owner;
  framework<executor> lender(owner);
  const placed<float, 4> x(owner, array({1, 1, 2, 2}, 3));
  const placed<float, 0> y(owner, blank({}));
  owner.synchronize();
  const stream queue;
  const graph recorded(queue, [&] {
    executor ex = lender.on(queue);
    strida::assign(ex, y.view, strida::mean(strida::interpolate(x.view, {{9, 9}})));
    CHECK(lender.taken == 1);
    CHECK(lender.returned == 1);
  });
  recorded.replay();
  executor ex = lender.on(queue);
  ex.synchronize();
  check_values(y.read(), {3});

  const auto result = strida::empty<float>(ex, {5});
  CHECK(lender.taken == 2);
  CHECK(lender.returned == 1);
}

TEST_CASE("deployment: a loan's alarm raises a fault once, on any stream, and not in capture") {
  executor owner;
  framework<executor> lender(owner);
  const placed<float, 4> x(owner, array({1, 1, 2, 2})), y(owner, blank({1, 1, 1, 1}));
  const placed<float, 2> rois(owner, array({1, 5}, 7));
  owner.synchronize();
  const stream first, second;
  executor ex = lender.on(first), later = lender.on(second);
  const auto bad_call = [&] {
    strida::assign(ex, y.view, strida::roi_align(x.view, rois.view, {{1, 1}}));
  };
  bad_call();
  executor{first.handle()}.synchronize();
  const graph quiet(second, [&] { CHECK_NOTHROW(poll_faults(later)); });
  check_error([&] { poll_faults(later); }, {"roi 0"});
  CHECK_NOTHROW(ex.synchronize());
  bad_call();
  check_error([&] { ex.synchronize(); }, {"roi 0"});
}

TEST_CASE("deployment: strided copies, and a device that does not exist") {
  executor ex;
  std::vector<float> host{1, 2, 3, 4, 5, 6};
  const auto device = strida::copy_to(ex, strida::make_view(host.data(), {2, 3}).permute({1, 0}));
  const auto back = strida::copy_to_host(ex, device.view().flip(0));
  CHECK(std::vector(back.data(), back.data() + 6) == std::vector<float>{3, 6, 2, 5, 1, 4});
  check_error([] { executor({.device = 4096}); }, {"device", "got 4096"});
}

}  // namespace
}  // namespace test::deployment_cases
