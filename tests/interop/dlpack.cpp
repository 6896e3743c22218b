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

TEST_CASE("DLPack: bool has a code of its own") {
  bool flags[2] = {};
  DLManagedTensor* const exported = strida::to_dlpack(strida::make_view(flags, {2}));
  DLTensor& description = exported->dl_tensor;
  CHECK(description.dtype.code == 6);
  CHECK(description.dtype.bits == 8);
  CHECK(strida::from_dlpack<bool, 1>(description).data() == flags);
  CHECK_THROWS_WITH((strida::from_dlpack<std::uint8_t, 1>(description)),
                    doctest::Contains("dtype"));
  description.dtype.code = kDLUInt;
  CHECK_THROWS_WITH((strida::from_dlpack<bool, 1>(description)), doctest::Contains("dtype"));
  exported->deleter(exported);
}

TEST_CASE("DLPack: an offset that misaligns the data is refused") {
  float memory[3] = {};
  std::int64_t shape[] = {2};
  const DLTensor description{memory, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, shape, nullptr, 2};
  CHECK_THROWS_WITH((strida::from_dlpack<float, 1>(description)),
                    doctest::Contains("byte_offset: expected data aligned to 4 bytes"));
}

#ifdef DLPACK_MAJOR_VERSION
static_assert(strida::detail::dlpack_bool == kDLBool);

TEST_CASE("DLPack: a versioned tensor carries its version and its read-only flag") {
  float memory[2] = {};
  const auto writable = strida::make_view(memory, {2});
  DLManagedTensorVersioned* exported = strida::to_dlpack_versioned(writable);
  CHECK(exported->flags == 0);
  CHECK(strida::from_dlpack<float, 1>(*exported).data() == memory);
  exported->deleter(exported);

  exported = strida::to_dlpack_versioned(strida::view<const float, 1>(writable));
  CHECK(exported->flags == DLPACK_FLAG_BITMASK_READ_ONLY);
  CHECK(strida::from_dlpack<const float, 1>(*exported).data() == memory);
  CHECK_THROWS_WITH((strida::from_dlpack<float, 1>(*exported)), doctest::Contains("read-only"));
  exported->version.major = 2;
  CHECK_THROWS_WITH((strida::from_dlpack<const float, 1>(*exported)),
                    doctest::Contains("major version: expected 1, got 2"));
  exported->deleter(exported);
}
#endif

TEST_CASE("example: from_dlpack") {
  using namespace strida;
  //! [from_dlpack]
  float data[] = {1, 2, 3, 4, 5, 6};
  std::int64_t shape[] = {2, 3};
  const DLTensor given = {data, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, nullptr, 0};
  const auto matrix = from_dlpack<float, 2>(given);
  CHECK(matrix(1, 0) == 4);
  //! [from_dlpack]
}

TEST_CASE("example: to_dlpack") {
  using namespace strida;
  //! [to_dlpack]
  float data[] = {1, 2, 3, 4, 5, 6};
  DLManagedTensor* const exported = to_dlpack(make_view(data, {2, 3}));
  CHECK(exported->dl_tensor.data == data);
  CHECK(exported->dl_tensor.shape[1] == 3);
  exported->deleter(exported);  // The consumer does this.
  //! [to_dlpack]
}

#ifdef DLPACK_MAJOR_VERSION
TEST_CASE("example: to_dlpack_versioned") {
  using namespace strida;
  //! [to_dlpack_versioned]
  const float data[] = {1, 2, 3};
  DLManagedTensorVersioned* const exported = to_dlpack_versioned(make_view(data, {3}));
  CHECK(exported->flags == DLPACK_FLAG_BITMASK_READ_ONLY);  // since the data is const
  exported->deleter(exported);
  //! [to_dlpack_versioned]
}
#endif
