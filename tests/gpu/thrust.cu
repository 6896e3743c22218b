#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <thrust/count.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>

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

TEST_CASE("Thrust's algorithms run on views and expressions in place") {
  strida::cuda::executor gpu;
  const float given[] = {5, 1, 4, 2, 3, 0};
  auto x = strida::copy_to(gpu, strida::make_view(given, {3, 2}));
  const auto column = strida::elements(x.select(1, 0));
  thrust::sort(column.begin(), column.end());
  test::check_values(test::values_of(gpu, x), {3, 1, 4, 2, 5, 0});

  const auto squares = strida::elements(x * x + x.select(0, 0));
  CHECK(thrust::reduce(squares.begin(), squares.end()) == 67);
  const auto large = strida::elements(x > 2);
  CHECK(thrust::count(large.begin(), large.end(), true) == 3);
}

TEST_CASE("CUDA's 16-bit types are viewed as ours") {
  strida::cuda::executor gpu;
  const __half halves[] = {1.5F, -2.0F};
  __nv_bfloat16 brains[] = {0.25F, 8.0F};
  const auto a = strida::copy_to(gpu, strida::make_view(&halves[0], {2}));
  const auto b = strida::copy_to(gpu, strida::make_view(brains, {2}, {1}));
  static_assert(std::is_same_v<decltype(a)::value_type, strida::half>);
  test::check_values(test::values_of(gpu, a + b), {1.75, 6});
}

test::array scaled_by_lambda(float factor) {
  strida::cuda::executor gpu;
  const auto x = strida::eval(gpu, strida::arange<float>(3));
  return test::values_of(
      gpu, strida::map([factor] STRIDA_HOST_DEVICE(float v) { return factor * v; }, x));
}

TEST_CASE("a marked lambda runs in map") { test::check_values(scaled_by_lambda(2), {0, 2, 4}); }
