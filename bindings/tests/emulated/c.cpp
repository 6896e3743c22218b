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

TEST_CASE_FIXTURE(executor_on_stream, "suppression fills the caller's memory on the device") {
  on_device<float> boxes{{3, 4}, {0, 0, 2, 2, 0, 0, 2, 2, 5, 5, 6, 6}}, scores{{3}, {1, 2, 3}};
  on_device<std::int64_t> rows{{3}, {7, 7, 7}};
  std::int64_t count = 0;
  // The options take their defaults, and the decayed scores go to scratch memory.
  const strida_argument given[] = {
      strida_arg_tensor("boxes", &boxes.tensor), strida_arg_tensor("scores", &scores.tensor),
      strida_arg_out("rows", &rows.tensor), strida_arg_length("rows", &count)};
  strida_shape most{};
  REQUIRE(strida_result_shape(ex, "soft_nms", given, 2, "rows", &most) == STRIDA_OK);
  CHECK((most.varying_axis == 0 && most.shape[0] == 3));

  rows.shape[0] = 1;
  CHECK(strida_forward(ex, "soft_nms", given, 4) == STRIDA_OUTPUT_TOO_SHORT);
  CHECK((count == 2 && rows.values == std::vector<std::int64_t>{7, 7, 7}));

  rows.shape[0] = 3;
  const int allocations = emulator::calls.allocations;
  CHECK(strida_forward(ex, "soft_nms", given, 4) == STRIDA_OK);
  CHECK(strida_synchronize(ex) == STRIDA_OK);
  CHECK((count == 2 && rows.values == std::vector<std::int64_t>{2, 1, 7}));
  CHECK(emulator::calls.allocations == allocations);
  CHECK(refuses(strida_forward(ex, "soft_nms", given, 2), "one of decayed, rows, got none"));
}

TEST_CASE_FIXTURE(executor_on_stream, "a warm backward call can be captured") {
  on_device<float> a{{1, 1, 1}, {2}}, b{{1, 1, 1}, {3}}, d_out{{1, 1, 1}, {1}}, d_a{{1, 1, 1}, {0}};
  const strida_argument given[] = {
      strida_arg_tensor("a", &a.tensor), strida_arg_tensor("b", &b.tensor),
      strida_arg_tensor("d_out", &d_out.tensor), strida_arg_out("a", &d_a.tensor)};
  REQUIRE(strida_backward(ex, "matmul", given, 4) == STRIDA_OK);
  const detail::gpu::graph<vendor> recorded(
      stream, [&] { CHECK(strida_backward(ex, "matmul", given, 4) == STRIDA_OK); });
  d_out.values[0] = 10;
  recorded.replay();
  CHECK(strida_synchronize(ex) == STRIDA_OK);
  CHECK(d_a.values[0] == 30);
}

}  // namespace strida::runtime::c::cases
