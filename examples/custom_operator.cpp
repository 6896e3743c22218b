// Runs the operator in support/warp_rows.hpp, which the library knows nothing about, on a
// photograph.

#include <strida/cpu.hpp>

#include "support/picture.hpp"
#include "support/program.hpp"
#include "support/warp_rows.hpp"

namespace {

void ripple(const example::arguments& arguments) {
  auto photo = arguments.input.empty() ? example::generate_picture()
                                       : example::read_picture(arguments.input);
  strida::cpu::executor ex;
  float amplitude = 12;
  float d_amplitude = 0;
  const auto wave = strida::unsqueeze(strida::sin(strida::linspace(0, 25, photo.height)), 1);
  const auto gain =
      strida::with_grad(strida::make_view(&amplitude, {1}), strida::make_view(&d_amplitude, {1}));
  const auto warped = example::warp_rows(photo.view(), gain * wave);

  example::picture result{photo.width, photo.height};
  example::timed("forward", [&] { strida::assign(ex, result.view(), warped); });
  example::timed("backward",
                 [&] { strida::backward(ex, strida::mean(strida::abs(warped - photo.view()))); });
  std::printf("  the error grows by %.3f levels for each pixel of amplitude\n", d_amplitude);
  result.save(arguments.output("rippled"));
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, "A custom operator", ripple); }
