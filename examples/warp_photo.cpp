// Swirls a photograph with grid_sample, and enlarges it with upsample_bicubic2d.

#include <cmath>
#include <strida/cpu.hpp>

#include "support/picture.hpp"
#include "support/program.hpp"

namespace {

/// Turns each point about the centre, the more the nearer it is.
strida::tensor<float, 4> swirl(strida::cpu::executor& ex, int height, int width) {
  auto grid = strida::empty<float>(ex, {1, height, width, 2});
  const double radius = std::min(height, width) / 2.0;
  for (int i = 0; i < height; ++i) {
    for (int j = 0; j < width; ++j) {
      const double x = j + 0.5 - width / 2.0;
      const double y = i + 0.5 - height / 2.0;
      const double angle = 2 * std::exp(-2 * (x * x + y * y) / (radius * radius));
      grid(0, i, j, 0) =
          static_cast<float>(2 * (x * std::cos(angle) - y * std::sin(angle)) / width);
      grid(0, i, j, 1) =
          static_cast<float>(2 * (x * std::sin(angle) + y * std::cos(angle)) / height);
    }
  }
  return grid;
}

void warp_and_enlarge(const example::arguments& arguments) {
  auto photo = arguments.input.empty() ? example::generate_picture()
                                       : example::read_picture(arguments.input);
  strida::cpu::executor ex;
  std::printf("  %d x %d pixels, %d threads, %s\n", photo.width, photo.height, ex.threads(),
              example::instructions_of(ex));
  const auto image = strida::eval(ex, strida::cast<float>(photo.view()));
  const auto grid = swirl(ex, photo.height, photo.width);

  // Assigning to 8-bit pixels rounds and saturates each tile as the operator produces it.
  example::picture warped{photo.width, photo.height};
  example::timed("grid_sample", [&] {
    strida::assign(ex, warped.view(),
                   strida::grid_sample(image, grid, {.padding = strida::padding::border}));
  });
  example::picture enlarged{2 * photo.width, 2 * photo.height};
  example::timed("upsample_bicubic2d, twice the size", [&] {
    strida::assign(ex, enlarged.view(),
                   strida::upsample_bicubic2d(image, {.size = {enlarged.height, enlarged.width}}));
  });
  warped.save(arguments.output("warped"));
  enlarged.save(arguments.output("enlarged"));
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, "Warp and enlarge", warp_and_enlarge);
}
