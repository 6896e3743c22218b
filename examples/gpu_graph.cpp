// What a deployment does: one stream, a workspace of its own, and a graph replayed for each frame.

#include <cstddef>
#include <iostream>
#include <vector>

#include "support/gpu_vendor.hpp"

namespace {

void run() {
  const example::gpu::stream stream;
  example::gpu::executor ex{stream.handle()};

  const std::vector<float> mirror{0.5F, -0.5F, -0.5F, -0.5F, 0.5F, 0.5F, -0.5F, 0.5F};
  const auto grid = strida::copy_to(ex, strida::make_view(mirror.data(), {1, 2, 2, 2}));
  auto frame = strida::empty<strida::half>(ex, {1, 1, 2, 2});
  auto out = strida::empty<float>(ex, {1, 1, 4, 4});
  const auto pipeline = [&] {
    strida::assign(
        ex, out,
        strida::upsample_bicubic2d(strida::grid_sample(frame, grid), {.size = {4, 4}}) / 255);
  };

  auto workspace = strida::empty<std::byte>(ex, {ex.workspace_bytes(pipeline)});
  ex.use_workspace(workspace.data(), workspace.size());
  const example::gpu::graph graph(stream, pipeline);

  for (const float level : {51.0F, 255.0F}) {
    const std::vector<float> pixels{level, 0, 0, 0};
    const auto uploaded = strida::copy_to(ex, strida::make_view(pixels.data(), frame.shape()));
    strida::assign(ex, frame, uploaded);
    graph.replay();
    std::cout << strida::copy_to_host(ex, out) << '\n';
  }
}

}  // namespace

int main() {
  const strida::status outcome = strida::try_call(run);
  if (!outcome.ok()) std::cerr << outcome.message() << '\n';
  return outcome.ok() ? 0 : 1;
}
