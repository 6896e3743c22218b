// Voxelizes a LiDAR scan, pools its heights three times into a bird's-eye map, and finds by
// backward which points the map rests on.

#include <cstdint>
#include <optional>
#include <strida/cpu.hpp>

#include "support/picture.hpp"
#include "support/pipelines.hpp"
#include "support/program.hpp"
#include "support/scan.hpp"

namespace {

constexpr int panel = 512;  // pixels a side

long long whole(std::int64_t count) { return count; }

void pool(const example::arguments& arguments) {
  const auto scan = arguments.input.empty()
                        ? example::generate_scan()
                        : example::read_scan(arguments.input, arguments.floats_per_point);
  const auto points = example::view_of(scan);
  strida::cpu::executor ex;
  std::printf("  %d threads, %s\n", ex.threads(), example::instructions_of(ex));
  std::optional<example::scan_pyramid<strida::host_space>> pyramid;
  example::timed("voxelize, and three neighbour maps", [&] { pyramid.emplace(ex, points); });
  const auto inside = pyramid->voxels.voxel_of_point() >= 0;
  std::printf("  %zu points, %lld inside, %lld voxels\n", scan.size(),
              whole(strida::eval(ex, sum(inside))()), whole(pyramid->voxels.sites().size()));
  for (const auto& level : pyramid->pools)
    std::printf("  a pool leaves %lld sites\n", whole(level.output().size()));

  const auto heights = points.slice(1, 2, 3);
  auto d_heights = strida::empty<float>(ex, heights.shape());
  const auto expression =
      pyramid->birds_eye_map(strida::with_grad(heights, d_heights) - example::street.range[2]);
  auto map = strida::empty<float>(ex, expression.shape());
  example::timed("mean, three pools, dense map, and backward",
                 [&] { strida::value_and_grad(ex, map, expression); });

  // On the left the points, bright where they have a gradient. On the right the map.
  example::picture canvas{2 * panel, panel};
  const auto cells = strida::eval(ex, strida::voxel_coordinates(points, example::street));
  for (const bool bright : {false, true}) {
    for (std::int64_t p = 0; p < cells.extent(0); ++p) {
      if (cells(p, 0) < 0 || (d_heights(p, 0) != 0) != bright) continue;
      canvas.plot(cells(p, 2) / 2, panel - 1 - cells(p, 1) / 2,
                  bright ? example::colour{255, 210, 60} : example::colour{60, 100, 170});
    }
  }
  const auto shade = unsqueeze(flip(permute(map, {2, 0, 1}), 1), 0) / maximum(max(map), 1);
  strida::assign(ex, canvas.view().slice(3, panel, canvas.width),
                 20 + 235 * sqrt(strida::interpolate(shade, {{panel, panel}})));
  canvas.save(arguments.output("pooled"));
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, "Pool a scan", pool); }
