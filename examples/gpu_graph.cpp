// A frame loop on a GPU: `gpu_graph [SCAN...]`. One graph takes a scan from the host, through
// voxels, 8 kernel maps and the 12 layers of a sparse backbone, and brings the dense result back.

#include <array>
#include <chrono>
#include <cstdio>
#include <numeric>
#include <vector>

#include "support/backbone_frame.hpp"
#include "support/gpu_vendor.hpp"
#include "support/scan.hpp"

namespace {

using scan = std::vector<std::array<float, example::backbone::point_features>>;

/// A street, as a car sees it that has come so many metres.
scan generated_scan(float driven) {
  scan points;
  for (const auto& [x, y, z] : example::generate_scan()) points.push_back({x - driven, y, z, 0.5F});
  return points;
}

void run(int files, char** paths) {
  const example::gpu::stream stream;
  example::gpu::executor ex{stream};
  example::backbone::frame frame(ex, {});
  const example::gpu::graph recorded(ex, [&] { frame.queue(); });

  for (int i = 0; i < (files > 0 ? files : 5); ++i) {
    const scan points = files > 0 ? example::read_scan<example::backbone::point_features>(paths[i])
                                  : generated_scan(static_cast<float>(i));
    const auto start = std::chrono::steady_clock::now();
    frame.load(example::view_of(points));
    recorded.replay();
    const auto features = frame.result();
    const std::chrono::duration<double, std::milli> taken =
        std::chrono::steady_clock::now() - start;
    std::printf("frame %d: %zu points in %.2f ms; the features add up to %.6g\n", i, points.size(),
                taken.count(),
                std::accumulate(features.data(), features.data() + features.size(), 0.0));
  }
}

}  // namespace

int main(int argc, char** argv) {
  const strida::status outcome = strida::try_call([&] { run(argc - 1, argv + 1); });
  if (!outcome.ok()) std::fprintf(stderr, "error: %s\n", outcome.message());
  return outcome.ok() ? 0 : 1;
}
