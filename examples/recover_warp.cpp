// Warps a photograph by a hidden affine map, and finds the map by gradient descent through
// backward.

#include <array>
#include <cmath>

#include <strida/cpu.hpp>

#include "support/picture.hpp"
#include "support/program.hpp"

namespace {

/// Two rows of three, as `affine_grid` takes them.
using affine = std::array<float, 6>;

constexpr affine identity{1, 0, 0, 0, 1, 0};
constexpr affine hidden{0.90F, -0.07F, 0.05F, 0.12F, 0.93F, -0.04F};

auto matrix(affine& map) { return strida::make_view(map.data(), {1, 2, 3}); }

/// Adam, with a step that shrinks to zero.
class optimiser {
 public:
  static constexpr int steps = 300;

  void step(affine& map, const affine& gradient) {
    const float rate = 0.01F * static_cast<float>(steps - taken_++) / steps;
    for (std::size_t i = 0; i < map.size(); ++i) {
      mean_[i] += 0.1F * (gradient[i] - mean_[i]);
      square_[i] += 0.05F * (gradient[i] * gradient[i] - square_[i]);
      map[i] -= rate * mean_[i] / (std::sqrt(square_[i]) + 1e-12F);
    }
  }

 private:
  affine mean_{};
  affine square_{};
  int taken_ = 0;
};

void recover(const example::arguments& arguments) {
  auto photo = arguments.input.empty() ? example::generate_picture()
                                       : example::read_picture(arguments.input);
  strida::cpu::executor ex;
  const int longest = std::max(photo.width, photo.height);
  const int width = std::max(300 * photo.width / longest, 1);
  const int height = std::max(300 * photo.height / longest, 1);
  const auto image =
      strida::eval(ex, strida::upsample_bicubic2d(photo.view() / 255.0, {.size = {height, width}}));

  affine gradient{};
  const auto warp = [&](affine& map) {
    const auto theta = strida::with_grad(matrix(map), matrix(gradient));
    return strida::grid_sample(image, strida::affine_grid(theta, {height, width}),
                               {.padding = strida::padding::border});
  };
  affine truth = hidden;
  affine found = identity;
  const auto target = strida::eval(ex, warp(truth));

  // The expression borrows `found`, so it is built once and sees each step's values.
  const auto loss = strida::mean(strida::abs(warp(found) - target));
  auto error = strida::eval(ex, loss);
  const float error_before = error();
  optimiser adam;
  example::timed(
      std::to_string(optimiser::steps) + " steps, forward and backward",
      [&] {
        for (int step = 0; step < optimiser::steps; ++step) {
          strida::value_and_grad(ex, error, loss);
          adam.step(found, gradient);
        }
      },
      1);
  std::printf("  mean absolute error %.4f before, %.4f after\n", error_before, error());
  for (const affine* map : {&truth, &found}) {
    std::printf("  %s", map == &truth ? "hidden" : "found ");
    for (const float value : *map) std::printf(" %7.3f", value);
    std::printf("\n");
  }

  // From the left: the start, the target, and what was found.
  example::picture strip{3 * width, height};
  const auto panel = [&](int index) {
    return strip.view().slice(3, std::int64_t{index} * width, (index + std::int64_t{1}) * width);
  };
  strida::assign(ex, panel(0), image * 255);
  strida::assign(ex, panel(1), target * 255);
  strida::assign(ex, panel(2), warp(found) * 255);
  strip.save(arguments.output("recovered"));
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, "Recover a warp", recover); }
