// Runs OpenPCDet's VoxelBackBone8x on a scan, with KITTI's settings and no framework, and draws its
// bird's-eye features.

#include <cstdint>
#include <fstream>
#include <strida/cpu.hpp>
#include <strida/io/safetensors.hpp>
#include <vector>

#include "support/backbone.hpp"
#include "support/picture.hpp"
#include "support/program.hpp"
#include "support/scan.hpp"

namespace {

using strida::cpu::executor;
using namespace example::backbone;

using layer = folded_layer<strida::host_space>;

layer trained_layer(executor& ex, strida::safetensors& file, const std::string& name,
                    const strida::dims<5>& shape) {
  const auto norm = [&](const char* field) {
    return file.load<float, 1>(name + ".1." + field, shape[0]);
  };
  const auto gain = norm("weight"), shift = norm("bias"), mean = norm("running_mean"),
             variance = norm("running_var");
  const auto scale = gain / sqrt(variance + 0.001);
  // OpenPCDet's published checkpoints have spconv 1's layout.
  const strida::dims<5> old_shape{shape[1], shape[2], shape[3], shape[4], shape[0]};
  const bool is_old =
      file.shape(name + ".0.weight") == std::vector(old_shape.data(), old_shape.data() + 5);
  const auto stored = file.load<float>(name + ".0.weight", is_old ? old_shape : shape);
  const auto filters_last = is_old ? stored.view() : stored.permute({1, 2, 3, 4, 0});
  return {pack_weights(ex, permute(filters_last * scale, {4, 0, 1, 2, 3})),
          eval(ex, shift - mean * scale)};
}

/// What comes before the layers' names, such as "backbone_3d.".
std::string prefix_in(const strida::safetensors& file, const std::filesystem::path& path) {
  constexpr std::string_view first = "conv_input.0.weight";
  for (const std::string& name : file.names()) {
    if (name.ends_with(first)) return name.substr(0, name.size() - first.size());
  }
  throw std::runtime_error(path.string() +
                           ": it has no conv_input.0.weight, and so is not a VoxelBackBone8x");
}

std::vector<layer> load_layers(executor& ex, const std::filesystem::path& path) {
  std::printf("  weights: %s\n",
              path.empty() ? "seeded random numbers; give a .safetensors file for trained ones"
                           : path.c_str());
  if (path.empty()) return random_layers(ex);
  strida::safetensors file(path);
  return make_layers([&](const layer_plan& plan, const strida::dims<5>& shape) {
    return trained_layer(ex, file, prefix_in(file, path) + plan.name, shape);
  });
}

/// (P, 4): x, y, z and intensity.
strida::tensor<float, 2> points_of(executor& ex, const example::arguments& arguments) {
  if (arguments.input.empty()) {
    const auto scan = example::generate_scan();
    return eval(ex, concat(1, example::view_of(scan), strida::full({scan.size(), 1}, 0.5F)));
  }
  const auto scan = example::read_scan<point_features>(arguments.input, arguments.floats_per_point);
  return eval(ex, example::view_of(scan));
}

void draw_features(const example::arguments& arguments) {
  executor ex;
  const auto points = points_of(ex, arguments);
  const auto layers = load_layers(ex, arguments.weights);
  std::printf("  %d threads, %s\n", ex.threads(), example::instructions_of(ex));
  strida::tensor<float, 3> features;
  example::timed("voxels, 8 maps, 12 layers and the dense result",
                 [&] { features = run_backbone(ex, layers, points); });
  if (!arguments.features.empty() && !std::ofstream(arguments.features, std::ios::binary)
                                          .write(reinterpret_cast<const char*>(features.data()),
                                                 features.size() * std::streamsize{sizeof(float)})
                                          .flush())
    throw std::runtime_error("cannot write " + arguments.features.string());

  // Each colour is the mean of a third of the channels. Ahead is to the right.
  const auto thirds =
      eval(ex, mean(features.view().slice(0, 0, 255).reshape({1, 3, 85, 200, 176}).flip(3), 2));
  example::picture canvas{4 * 176, 4 * 200};
  const auto shade = thirds / maximum(max(thirds), 1e-30);
  assign(ex, canvas.view(),
         20 + 235 * sqrt(strida::interpolate(shade, {{canvas.height, canvas.width}})));
  canvas.save(arguments.output("backbone"));
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, "A LiDAR backbone", draw_features);
}
