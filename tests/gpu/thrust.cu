#include <strida/cpu.hpp>  // The CPU backend must be able to share a .cu file.
#include <strida/cuda/thrust.hpp>

#include "support/checks.hpp"

TEST_CASE("Thrust device vectors are views, and the CPU agrees in the same file") {
  strida::cuda::executor gpu;
  const thrust::device_vector<float> in(6, 2.0F);
  thrust::device_vector<float> out(6);
  strida::assign(gpu, strida::make_view(out, {2, 3}),
                 strida::sigmoid(strida::make_view(in, {2, 3})));
  const auto fetched = strida::copy_to_host(gpu, strida::make_view(out));

  strida::cpu::executor cpu;
  const float two = 2;
  const auto pixel = strida::make_view(&two, {1, 1, 1, 1});
  const auto expected =
      strida::eval(cpu, strida::sigmoid(strida::grid_sample(pixel, pixel.broadcast({1, 1, 1, 2}),
                                                            {.align_corners = true})));
  CHECK(fetched(5) == doctest::Approx(expected(0, 0, 0, 0)));
  test::check_error([&] { strida::make_view(out, {7}); }, {"6 elements"});
}
