// The C interface's CUDA executor.

#include <doctest/doctest.h>

#include <cstdint>
#include <string>
#include <vector>

#include "c/handles.hpp"
#include "runtime/backend.hpp"

namespace strida::runtime::c {
std::unique_ptr<strida_executor> make_executor(const c_executor_options& options);
}

// This program has one copy of the records, which is the emulator's.
namespace strida::cuda_bindings::c {
std::unique_ptr<strida_executor> make_executor(const c_executor_options& options) {
  return runtime::c::make_executor(options);
}
}  // namespace strida::cuda_bindings::c

namespace strida::runtime::c::cases {

template <class T>
struct on_device {
  std::vector<std::int64_t> shape;
  std::vector<T> values;
  DLTensor tensor{values.data(),
                  {kDLCUDA, 1},
                  static_cast<int>(shape.size()),
                  {std::is_integral_v<T> ? kDLInt : kDLFloat, 8 * sizeof(T), 1},
                  shape.data(),
                  nullptr,
                  0};
};

struct executor_on_stream {
  emulator::stream stream;
  strida_executor* ex = nullptr;

  executor_on_stream() { REQUIRE(strida_make_cuda_executor(1, stream.handle(), &ex) == STRIDA_OK); }
  executor_on_stream(const executor_on_stream&) = delete;
  ~executor_on_stream() { strida_free_executor(ex); }
};

bool refuses(strida_status status, const char* words) {
  return status == STRIDA_BAD_ARGUMENT &&
         std::string(strida_message()).find(words) != std::string::npos;
}

TEST_CASE_FIXTURE(executor_on_stream, "a warm call only queues work on the caller's stream") {
  on_device<std::int32_t> sites{{2, 4}, {0, 0, 0, 0, 0, 0, 0, 1}};
  const std::int64_t grid[] = {1, 1, 1, 2}, kernel[] = {1, 1, 3}, ones[] = {1, 1, 1};
  const strida_argument window[] = {{"sites", STRIDA_TENSOR, &sites.tensor, 0},
                                    {"grid", STRIDA_INTEGERS, grid, 4},
                                    {"kernel", STRIDA_INTEGERS, kernel, 3},
                                    {"dilation", STRIDA_INTEGERS, ones, 3}};
  strida_map* map = nullptr;
  REQUIRE(strida_make_map(ex, "submanifold_map", window, 4, &map) == STRIDA_OK);
  DLTensor inputs{};
  REQUIRE(strida_map_result(map, "inputs", &inputs) == STRIDA_OK);
  CHECK((inputs.device.device_type == kDLCUDA && inputs.device.device_id == 1));

  on_device<float> features{{2, 1}, {1, 2}}, weight{{1, 1, 1, 3, 1}, {1, 10, 100}},
      out{{2, 1}, {0, 0}};
  const strida_argument layer[] = {{"features", STRIDA_TENSOR, &features.tensor, 0},
                                   {"weight", STRIDA_TENSOR, &weight.tensor, 0},
                                   {nullptr, STRIDA_MAP, map, 0},
                                   {"kernel", STRIDA_INTEGERS, kernel, 3},
                                   {"out", STRIDA_OUT, &out.tensor, 0}};
  const auto call = [&] { return strida_forward(ex, "sparse_conv", layer, 5); };
  REQUIRE(call() == STRIDA_OK);
  CHECK(out.values == std::vector<float>{210, 21});
  const detail::gpu::graph<vendor> recorded(stream, [&] { CHECK(call() == STRIDA_OK); });
  features.values[1] = 3;
  recorded.replay();
  CHECK(strida_synchronize(ex) == STRIDA_OK);
  CHECK(out.values == std::vector<float>{310, 31});

  features.tensor.device = {kDLCUDAManaged, 0};
  CHECK(call() == STRIDA_OK);
  for (const DLDevice elsewhere : {DLDevice{kDLCPU, 0}, DLDevice{kDLCUDA, 0}}) {
    features.tensor.device = elsewhere;
    CHECK(refuses(call(), "memory of the executor's GPU"));
  }
  strida_free_map(map);
}

TEST_CASE_FIXTURE(executor_on_stream,
                  "a bad value waits for strida_synchronize, and a cold capture is refused") {
  on_device<float> values{{1, 1, 1}, {3}}, out{{1, 2, 1}, {0, 0}};
  on_device<std::int64_t> indices{{1, 1, 1}, {2}};
  const std::int64_t count = 2;
  const strida_argument given[] = {{"values", STRIDA_TENSOR, &values.tensor, 0},
                                   {"indices", STRIDA_TENSOR, &indices.tensor, 0},
                                   {"count", STRIDA_INTEGERS, &count, 1},
                                   {"out", STRIDA_OUT, &out.tensor, 0}};
  const detail::gpu::graph<vendor> cold(stream, [&] {
    CHECK(refuses(strida_forward(ex, "scatter_sum", given, 4), "run it once before"));
  });
  CHECK(strida_forward(ex, "scatter_sum", given, 4) == STRIDA_OK);
  CHECK(refuses(strida_synchronize(ex), "below 2, got 2"));
  CHECK(strida_synchronize(ex) == STRIDA_OK);
  strida_executor* none = nullptr;
  CHECK(refuses(strida_make_cuda_executor(7, nullptr, &none), "got 7"));
}

}  // namespace strida::runtime::c::cases
