#pragma once

// The layers of OpenPCDet's VoxelBackBone8x, with KITTI's settings.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <random>
#include <strida/ops.hpp>
#include <utility>
#include <vector>

namespace example::backbone {

inline constexpr strida::voxel_options kitti{
    {0.05F, 0.05F, 0.1F}, {0, -40, -3, 70.4F, 40, 1}, 40000};
inline constexpr strida::dims<4> grid{1, 41, 1600, 1408};
inline constexpr std::int64_t point_features = 4, points_in_voxel = 5;
inline constexpr strida::window_options keep{.kernel_size = 3,
                                             .kind = strida::window_kind::submanifold};
inline constexpr strida::window_options halve{.kernel_size = 3, .stride = 2, .padding = 1};

struct layer_plan {
  const char* name;
  std::int64_t channels;
  std::optional<strida::window_options> window = {};  // none: it shares the map of the layer before
};

inline const layer_plan plans[] = {
    {"conv_input", 16, keep},
    {"conv1.0", 16},
    {"conv2.0", 32, halve},
    {"conv2.1", 32, keep},
    {"conv2.2", 32},
    {"conv3.0", 64, halve},
    {"conv3.1", 64, keep},
    {"conv3.2", 64},
    {"conv4.0", 64, {{.kernel_size = 3, .stride = 2, .padding = {0, 1, 1}}}},
    {"conv4.1", 64, keep},
    {"conv4.2", 64},
    {"conv_out", 128, {{.kernel_size = {3, 1, 1}, .stride = {2, 1, 1}}}},
};

/// Channel 2 c + z of the result is feature c at height z.
inline constexpr strida::dims<3> result_shape{256, 200, 176};

/// The result as (N, D, H, W, C).
template <class Space>
auto as_volume(const strida::view<float, 3, Space>& result) {
  return result.reshape({1, 128, 2, 200, 176}).permute({0, 2, 3, 4, 1});
}

/// A convolution, with its batch norm folded in.
template <class Space>
struct folded_layer {
  strida::packed_weights<float, Space> weight;
  strida::tensor<float, 1, Space> bias;
};

/// Calls make(plan, the weights' shape) for each layer.
template <class Make>
auto make_layers(const Make& make) {
  std::vector<decltype(make(plans[0], strida::dims<5>{}))> layers;
  std::int64_t channels = point_features;
  for (const layer_plan& plan : plans) {
    const std::int64_t side = &plan == std::end(plans) - 1 ? 1 : 3;
    layers.push_back(
        make(plan, {plan.channels, 3, side, side, std::exchange(channels, plan.channels)}));
  }
  return layers;
}

/// The same numbers on every call.
template <class Executor>
auto random_layers(Executor& ex) {
  std::mt19937 engine(1);
  return make_layers([&](const layer_plan&, const strida::dims<5>& shape) {
    std::vector<float> numbers(shape[0] * shape[1] * shape[2] * shape[3] * shape[4]);
    std::normal_distribution<float> normal(0, 0.5F / std::sqrt(static_cast<float>(shape[4])));
    std::generate(numbers.begin(), numbers.end(), [&] { return normal(engine); });
    const auto weight = copy_to(ex, strida::make_view(numbers.data(), shape));
    return folded_layer<typename Executor::space>{pack_weights(ex, weight),
                                                  eval(ex, strida::full({shape[0]}, 0.0F))};
  });
}

/// Runs the layers on (P, 4) points, with maps of exactly the right sizes.
template <class Executor, class Space>
auto run_backbone(Executor& ex, const std::vector<folded_layer<Space>>& layers,
                  const strida::tensor<float, 2, Space>& points) {
  const auto voxels = voxelize(ex, points, kitti);
  auto features = eval(ex, voxel_mean(points, voxels, points_in_voxel));
  const auto sites = make_sites(ex, voxels.sites().coordinates(), grid);
  strida::window_map<Space> map;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    if (const auto& window = plans[i].window)
      map = make_window_map(ex, i == 0 ? sites : map.output(), *window);
    features = eval(ex, relu(sparse_conv(features, layers[i].weight, map) + layers[i].bias));
  }
  auto result = strida::empty<float>(ex, result_shape);
  assign(ex, as_volume(result.view()), to_dense(features, map.output()));
  return result;
}

}  // namespace example::backbone
