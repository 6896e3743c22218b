#pragma once

// The backbone with every array made beforehand, so that a frame only queues work.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "backbone.hpp"

namespace example::backbone {

/// The most that a frame may have. A strided layer can have more sites than its input.
struct capacity {
  std::int64_t points = 300000;
  std::int64_t voxels = kitti.max_voxels;
  std::int64_t sites = 120000;
};

template <class Executor>
class frame {
  using space = typename Executor::space;

 public:
  frame(Executor& ex, const capacity& most)
      : ex_(ex),
        layers_(random_layers(ex)),
        host_points_(strida::empty_pinned<float>(ex, {most.points, point_features})),
        host_result_(strida::empty_pinned<float>(ex, result_shape)),
        host_overflows_(strida::empty_pinned<std::int32_t>(ex, {std::size(plans)})),
        points_(strida::empty<float>(ex, host_points_.shape())),
        result_(strida::empty<float>(ex, result_shape)),
        voxels_(reserve_voxels(ex, most.points, with_room(most.voxels))),
        sites_(strida::reserve_sites(ex, grid, most.voxels)) {
    features_.push_back(strida::empty<float>(ex, {most.voxels, point_features}));
    for (const layer_plan& plan : plans) {
      if (plan.window) {
        const auto& inputs = maps_.empty() ? sites_ : maps_.back().output();
        const bool keeps = plan.window->kind == strida::window_kind::submanifold;
        maps_.push_back(
            reserve_window_map(ex, inputs, *plan.window, keeps ? inputs.size() : most.sites));
      }
      features_.push_back(strida::empty<float>(ex, {maps_.back().output().size(), plan.channels}));
    }
  }

  /// Takes the next scan, (P, 4). The work of the last one must be over.
  void load(const strida::view<const float, 2>& scan) {
    if (scan.extent(0) > host_points_.extent(0))
      throw std::runtime_error("the scan has more than " + std::to_string(host_points_.extent(0)) +
                               " points");
    float* const end = std::copy_n(scan.data(), scan.size(), host_points_.data());
    std::fill(end, host_points_.data() + host_points_.size(), NAN);  // Such a point is in no voxel.
  }

  /// From the scan on the host to the result on the host.
  void queue() {
    copy_into(ex_, points_, host_points_);
    update_voxels(ex_, voxels_, points_);
    assign(ex_, features_[0], voxel_mean(points_, voxels_, points_in_voxel));
    update_sites(ex_, sites_, voxels_.sites().coordinates(), voxels_.sites().count());
    std::size_t built = 0;
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      if (plans[i].window) {
        update_window_map(ex_, maps_[built], built == 0 ? sites_ : maps_[built - 1].output());
        copy_into(ex_, host_overflows_.select(0, built), maps_[built].output().overflow());
        ++built;
      }
      assign(
          ex_, features_[i + 1],
          relu(sparse_conv(features_[i], layers_[i].weight, maps_[built - 1]) + layers_[i].bias));
    }
    assign(ex_, as_volume(result_.view()), to_dense(features_.back(), maps_.back().output()));
    copy_into(ex_, host_result_, result_);
  }

  /// Waits for that work.
  strida::view<const float, 3> result() {
    ex_.synchronize();
    if (std::count(host_overflows_.data(), host_overflows_.data() + maps_.size(), 1) > 0)
      throw std::runtime_error("a layer has more sites than were reserved");
    return host_result_.view();
  }

 private:
  static strida::voxel_options with_room(std::int64_t voxels) {
    strida::voxel_options options = kitti;
    options.max_voxels = voxels;
    return options;
  }

  Executor& ex_;
  std::vector<folded_layer<space>> layers_;
  strida::tensor<float, 2> host_points_;
  strida::tensor<float, 3> host_result_;
  strida::tensor<std::int32_t, 1> host_overflows_;
  strida::tensor<float, 2, space> points_;
  strida::tensor<float, 3, space> result_;
  strida::voxel_map<space> voxels_;
  strida::sparse_sites<space> sites_;
  std::vector<strida::window_map<space>> maps_;
  std::vector<strida::tensor<float, 2, space>> features_;
};

}  // namespace example::backbone
