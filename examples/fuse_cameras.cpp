// Six cameras look at a painted ground. Their half-precision pictures are brought back onto it in
// two ways.

#include <array>
#include <cmath>
#include <numbers>
#include <stdexcept>
#include <strida/cpu.hpp>
#include <utility>

#include "support/picture.hpp"
#include "support/pipelines.hpp"
#include "support/program.hpp"

namespace {

constexpr int cameras = 6, height = 180, width = 320, side = 200;
constexpr float reach = 25, mast = 6, zoom_x = 1.3F, zoom_y = 1;
constexpr float horizon = -0.9F;  // the pictures are cropped to the ground

float heading(int camera) {
  return 2 * std::numbers::pi_v<float> * static_cast<float>(camera) / cameras;
}

using pictures_type = strida::tensor<strida::half, 4>;

/// How far ahead and to the right each pixel's ray meets the ground: two expressions (1, H, W).
auto rays_on_ground() {
  const auto pixels = strida::identity_grid({height, width});
  const auto ahead = zoom_y * mast / maximum(select(pixels, 3, 1) - horizon, 1e-3);
  return std::pair(ahead, select(pixels, 3, 0) * ahead / zoom_x);
}

/// The other way round, as BEVFusion does it: each pixel is pushed to the cell that it sees. A
/// network would guess its depth, which here is known. Far cells get no pixel, and stay black.
strida::tensor<float, 4> splat(strida::cpu::executor& ex, const pictures_type& pictures) {
  auto coordinates = strida::eval(ex, strida::full<std::int32_t>({cameras, height, width, 4}, 0));
  const auto [ahead, right] = rays_on_ground();
  for (int camera = 0; camera < cameras; ++camera) {
    const float c = std::cos(heading(camera)), s = std::sin(heading(camera));
    const auto place = strida::stack(3, right * c - ahead * s, ahead * c + right * s) / reach;
    strida::assign(ex, coordinates.view().slice(0, camera, camera + 1).slice(3, 0, 2),
                   (place + 1) * (side / 2.0) - 0.5);
  }
  constexpr int count = cameras * height * width;
  const strida::dims<4> grid{1, 1, side, side};
  const auto cells = make_segments(ex, bev_cells(coordinates.view().reshape({count, 4}), grid),
                                   side * side, {.drop_outside = true});
  // A fourth channel of ones counts each cell's pixels.
  auto features = strida::eval(ex, strida::full({cameras, height, width, 4}, 1));
  strida::assign(ex, features.view().slice(3, 0, 3), pictures.view().permute({0, 2, 3, 1}));
  auto sums = strida::empty<float>(ex, {1, 4, 1, side, side});
  example::timed("bev_pool every pixel onto 200 x 200", [&] {
    assign(ex, sums, bev_pool(features.view().reshape({count, 4}), cells, grid));
  });
  const auto planes = sums.view().select(2, 0);
  return strida::eval(ex, planes.slice(1, 0, 3) / maximum(planes.slice(1, 3, 4), 1));
}

void fuse(const example::arguments& arguments) {
  auto ground = arguments.input.empty() ? example::generate_picture()
                                        : example::read_picture(arguments.input);
  strida::cpu::executor ex;
  auto projections = strida::empty<float>(ex, {cameras, 3, 4});
  auto pictures = strida::empty<strida::half>(ex, {cameras, 3, height, width});
  for (int camera = 0; camera < cameras; ++camera) {
    const float c = std::cos(heading(camera)), s = std::sin(heading(camera));
    const std::array<float, 12> matrix{zoom_x * s, -zoom_x * c,   0, 0, horizon * c, horizon * s,
                                       -zoom_y,    zoom_y * mast, c, s, 0,           0};
    strida::assign(ex, projections.view().select(0, camera),
                   strida::make_view(matrix.data(), {3, 4}));

    // Each pixel shows the point where its ray meets the ground.
    const auto [ahead, right] = rays_on_ground();
    const auto on_ground = strida::stack(3, ahead * c + right * s, right * c - ahead * s) / reach;
    strida::assign(ex, pictures.view().slice(0, camera, camera + 1),
                   strida::grid_sample(ground.view() * 1.0, on_ground));
  }

  auto fused = strida::empty<float>(ex, {3, side, side});
  const auto view = example::birds_eye_view(pictures, projections, side, reach);
  example::timed("project and sample 6 cameras onto 200 x 200",
                 [&] { strida::assign(ex, fused, view); });
  if (strida::eval(ex, max(fused != fused))()) throw std::runtime_error("a NaN has leaked");

  // The six pictures, and beside them the ground as they see it, sampled and then pooled.
  example::picture sheet{3 * width + 4 * height, 2 * height};
  for (int camera = 0; camera < cameras; ++camera) {
    const auto rows = sheet.view().slice(2, camera / 3 * height, (camera / 3 + 1) * height);
    strida::assign(ex, rows.slice(3, camera % 3 * width, (camera % 3 + 1) * width),
                   pictures.view().select(0, camera));
  }
  auto pooled = splat(ex, pictures);
  int left = 3 * width;
  for (const auto& result : {fused.view().reshape({1, 3, side, side}), pooled.view()}) {
    strida::assign(
        ex, sheet.view().slice(3, left, left + 2 * height),
        strida::interpolate(result, {{2 * height, 2 * height}, strida::resize_mode::bilinear}));
    left += 2 * height;
  }
  sheet.save(arguments.output("cameras"));
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, "Fuse six cameras", fuse); }
