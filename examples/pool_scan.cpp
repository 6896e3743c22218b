// Max-pools the heights of a LiDAR scan three times, and draws each level from above.

#include <algorithm>
#include <cstdint>
#include <strida/cpu.hpp>
#include <utility>

#include "support/picture.hpp"
#include "support/program.hpp"
#include "support/scan.hpp"

namespace {

constexpr int panel = 512;  // pixels a side

/// Draws one level into its quarter of the canvas. Sites are sorted by height, so the top one
/// shows.
void draw(example::picture& canvas, int level, const strida::sparse_sites<>& sites,
          const strida::tensor<float, 2>& heights) {
  const std::int64_t cells = sites.shape()[3];
  const std::int64_t size = std::max<std::int64_t>(panel / cells, 1);
  for (std::int64_t row = 0; row < sites.size(); ++row) {
    const float up = std::clamp((heights(row, 0) + 2.5F) / 6, 0.0F, 1.0F);
    const auto level_of = [](float value) { return static_cast<std::uint8_t>(value); };
    const example::colour ink{level_of(50 + 205 * up), level_of(130 + 100 * up),
                              level_of(255 - 215 * up)};
    const std::int64_t x =
        level % 2 * std::int64_t{panel} + sites.coordinates()(row, 3) * panel / cells;
    const std::int64_t y =
        level / 2 * std::int64_t{panel} + (cells - 1 - sites.coordinates()(row, 2)) * panel / cells;
    for (std::int64_t i = 0; i < size * size; ++i) canvas.plot(x + i % size, y + i / size, ink);
  }
}

void pool(const example::arguments& arguments) {
  const auto points = arguments.input.empty()
                          ? example::generate_scan()
                          : example::read_scan(arguments.input, arguments.floats_per_point);
  const example::voxel_grid grid(points);
  std::printf("  %zu points, %zu inside, %zu voxels\n", points.size(), grid.points_inside,
              grid.sites.size());

  strida::cpu::executor ex;
  const auto coordinates = strida::make_view(
      reinterpret_cast<const std::int32_t*>(grid.sites.data()), {grid.sites.size(), 4});
  auto sites =
      strida::make_sites(ex, coordinates, {1, grid.cells[0], grid.cells[1], grid.cells[2]});
  auto heights = strida::eval(ex, coordinates.slice(1, 1, 2) * 0.1 - 4);

  example::picture canvas{2 * panel, 2 * panel};
  draw(canvas, 0, sites, heights);
  for (int level = 1; level <= 3; ++level) {
    strida::pool_map map;
    strida::tensor<float, 2> pooled;
    example::timed("neighbour map and sparse_max_pool3d", [&] {
      map = strida::make_pool_map(ex, sites, {.kernel_size = 3, .stride = 2, .padding = 1});
      pooled = strida::eval(ex, strida::sparse_max_pool3d(heights, map));
    });
    sites = std::move(map).output();
    heights = std::move(pooled);
    std::printf("  pool %d leaves %lld sites\n", level, static_cast<long long>(sites.size()));
    draw(canvas, level, sites, heights);
  }
  canvas.save(arguments.output("pooled"));
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, "Pool a scan", pool); }
