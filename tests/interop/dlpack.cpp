#include <strida/interop/dlpack.hpp>

#include <doctest/doctest.h>

TEST_CASE("DLPack: a strided view goes out and comes back") {
  strida::bfloat16 memory[6] = {0, 1, 2, 3, 4, 5};
  DLManagedTensor* const exported = strida::to_dlpack(strida::make_view(memory, {2, 3}).flip(1));
  const DLTensor& description = exported->dl_tensor;
  CHECK(description.dtype.code == kDLBfloat);
  CHECK(description.device.device_type == kDLCPU);
  CHECK(description.strides[1] == -1);
  CHECK(&strida::from_dlpack<const strida::bfloat16, 2>(description)(1, 0) == memory + 5);
  CHECK_THROWS_WITH((strida::from_dlpack<strida::bfloat16, 3>(description)),
                    "strida::from_dlpack: rank: expected 3, got 2");
  CHECK_THROWS_AS((strida::from_dlpack<strida::half, 2>(description)), strida::error);
  CHECK_THROWS_AS((strida::from_dlpack<strida::bfloat16, 2, strida::cuda::space>(description)),
                  strida::error);
  exported->deleter(exported);
}

TEST_CASE("DLPack: null strides mean row-major, after the byte offset") {
  float memory[7] = {};
  std::int64_t shape[] = {2, 3};
  const DLTensor description{memory,  {kDLCUDAHost, 0}, 2, {kDLFloat, 32, 1}, shape,
                             nullptr, sizeof(float)};
  CHECK(&strida::from_dlpack<float, 2>(description)(1, 2) == memory + 6);
}

TEST_CASE("DLPack: a moved tensor lives until its consumer deletes it") {
  static int frees = 0;
  float memory[2] = {};
  DLManagedTensor* const exported =
      strida::to_dlpack(strida::tensor<float, 1>({memory, [](void*) { ++frees; }}, {2}));
  CHECK(exported->dl_tensor.data == memory);
  CHECK(frees == 0);
  exported->deleter(exported);
  CHECK(frees == 1);
}
