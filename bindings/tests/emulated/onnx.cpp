// The nodes of the CUDA provider, under a stand-in for the part of ONNX Runtime's C interface that
// they call.

#include <doctest/doctest.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "onnx/api.hpp"
#include "runtime/backend.hpp"

// NOLINTBEGIN(readability-identifier-naming): the names are ONNX Runtime's.
struct OrtStatus {
  std::string message;
};

struct OrtValue {
  ONNXTensorElementDataType type;
  std::vector<std::int64_t> shape;
  std::vector<std::int32_t> words;
};

struct OrtKernelInfo {
  std::map<std::string, std::vector<std::int64_t>> attributes;
};

struct OrtKernelContext {
  std::vector<OrtValue> inputs;
  OrtValue output;
  emulator::stream stream = emulator::stream();
  std::vector<strida::detail::buffer> arena =
      {};  // never reused, so that a graph may point into it
};

struct OrtCustomOpDomain {
  std::map<std::string, const OrtCustomOp*> operators;
};
// NOLINTEND(readability-identifier-naming)

namespace strida::runtime::onnx {

void add_operators(const OrtApi& api, OrtCustomOpDomain* domain);

namespace stand_in {

using std::int64_t, std::size_t;

/// Stores a call's result, and succeeds.
template <class T, class Value>
OrtStatus* give(T* to, Value value) {
  *to = static_cast<T>(value);
  return nullptr;
}

const OrtValue& described(const OrtTensorTypeAndShapeInfo* form) {
  return *reinterpret_cast<const OrtValue*>(form);
}

OrtStatus* failure(const char* text) { return new OrtStatus{text}; }

OrtApi make_api() {
  OrtApi api{};
  api.CreateStatus = [](OrtErrorCode, const char* text) noexcept { return failure(text); };
  api.ReleaseStatus = [](OrtStatus* status) noexcept { delete status; };
  api.CustomOpDomain_Add = [](OrtCustomOpDomain* domain, const OrtCustomOp* op) noexcept {
    return give(&domain->operators[op->GetName(op)], op);
  };

  const auto lacks = [](auto...) noexcept { return failure(""); };
  api.KernelInfoGetAttribute_int64 = lacks;
  api.KernelInfoGetAttribute_float = lacks;
  api.KernelInfoGetAttribute_string = lacks;
  api.KernelInfoGetAttributeArray_float = lacks;
  api.KernelInfoGetAttributeArray_int64 = [](const OrtKernelInfo* node, const char* name,
                                             int64_t* to, size_t* size) noexcept {
    const auto found = node->attributes.find(name);
    if (found == node->attributes.end()) return failure("");
    if (to != nullptr) std::ranges::copy(found->second, to);
    return give(size, found->second.size());
  };
  api.KernelInfo_GetOutputCount = [](const OrtKernelInfo*, size_t* count) noexcept {
    return give(count, 1);
  };

  api.KernelContext_GetInputCount = [](const OrtKernelContext* run, size_t* count) noexcept {
    return give(count, run->inputs.size());
  };
  api.KernelContext_GetInput = [](const OrtKernelContext* run, size_t i,
                                  const OrtValue** value) noexcept {
    return give(value, &run->inputs[i]);
  };
  api.KernelContext_GetOutput = [](OrtKernelContext* run, size_t, const int64_t*, size_t,
                                   OrtValue** value) noexcept { return give(value, &run->output); };
  api.KernelContext_GetGPUComputeStream = [](const OrtKernelContext* run, void** stream) noexcept {
    return give(stream, run->stream.handle());
  };
  api.KernelContext_GetScratchBuffer = [](const OrtKernelContext* run, const OrtMemoryInfo*,
                                          size_t bytes, void** block) noexcept {
    const size_t size = detail::round_up(static_cast<int64_t>(bytes), 256);
    auto& arena = const_cast<OrtKernelContext*>(run)->arena;
    return give(
        block, arena.emplace_back(std::memset(std::aligned_alloc(256, size), 0xff, size), std::free)
                   .data());
  };
  api.KernelContext_GetAllocator = [](const OrtKernelContext*, const OrtMemoryInfo*,
                                      OrtAllocator** to) noexcept {
    static OrtAllocator allocator{};
    allocator.Free = [](OrtAllocator*, void*) {};
    return give(to, &allocator);
  };
  api.ReleaseAllocator = [](OrtAllocator*) noexcept {};

  api.GetTensorMemoryInfo = [](const OrtValue*, const OrtMemoryInfo** place) noexcept {
    return give(place, nullptr);
  };
  api.GetTensorMutableData = [](OrtValue* value, void** data) noexcept {
    return give(data, value->words.data());
  };
  api.GetTensorTypeAndShape = [](const OrtValue* value, OrtTensorTypeAndShapeInfo** form) noexcept {
    return give(form, reinterpret_cast<OrtTensorTypeAndShapeInfo*>(const_cast<OrtValue*>(value)));
  };
  api.ReleaseTensorTypeAndShapeInfo = [](OrtTensorTypeAndShapeInfo*) noexcept {};
  api.GetTensorElementType = [](const OrtTensorTypeAndShapeInfo* form,
                                ONNXTensorElementDataType* type) noexcept {
    return give(type, described(form).type);
  };
  api.GetDimensionsCount = [](const OrtTensorTypeAndShapeInfo* form, size_t* rank) noexcept {
    return give(rank, described(form).shape.size());
  };
  api.GetDimensions = [](const OrtTensorTypeAndShapeInfo* form, int64_t* shape,
                         size_t) noexcept -> OrtStatus* {
    std::ranges::copy(described(form).shape, shape);
    return nullptr;
  };
  return api;
}

class session {
 public:
  session(const char* name, const OrtKernelInfo& info) {
    OrtCustomOpDomain domain;
    add_operators(api_, &domain);
    op_ = domain.operators.at(name);
    REQUIRE(op_->CreateKernelV2(op_, &api_, &info, &kernel_) == nullptr);
  }
  session(const session&) = delete;
  ~session() { op_->KernelDestroy(kernel_); }

  /// The error's text, if there is one.
  std::string run(OrtKernelContext& context) const {
    const std::unique_ptr<OrtStatus> status(op_->KernelComputeV2(kernel_, &context));
    return status ? status->message : "";
  }

 private:
  const OrtApi api_ = make_api();
  const OrtCustomOp* op_;
  void* kernel_ = nullptr;
};

OrtValue list(const std::vector<std::int32_t>& numbers) {
  return {ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32, {std::ssize(numbers)}, numbers};
}

OrtValue floats(const std::vector<int64_t>& shape, const std::vector<float>& values) {
  OrtValue value{ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, shape,
                 std::vector<std::int32_t>(values.size())};
  std::memcpy(value.words.data(), values.data(), 4 * values.size());
  return value;
}

bool holds(const OrtValue& value, const std::vector<float>& expected) {
  return value.words == floats({}, expected).words;
}

/// Two neighbouring sites, whose results are 1 * 10 + 2 * 100 and 1 * 1 + 2 * 10.
OrtKernelContext convolution() {
  return {{floats({2, 1}, {1, 2}), floats({1, 1, 1, 3, 1}, {1, 10, 100}), list({0, 2, 4}),
           list({0, 1, 0, 1}), list({1, 2, 0, 1}), list({1, 0}), list({0, 2, 4}),
           list({0, 1, 0, 1}), list({1, 0, 2, 1}), list({})},
          floats({2, 1}, {-1, -1})};
}

const OrtKernelInfo three_taps{{{"kernel", {1, 1, 3}}}};

TEST_CASE("a sparse_conv node checks its map on the device, and waits once") {
  const session layer("sparse_conv", three_taps);
  OrtKernelContext good = convolution();
  const emulator::counters before = emulator::calls;
  CHECK(layer.run(good) == "");
  CHECK(holds(good.output, {210, 21}));
  CHECK(emulator::calls ==
        emulator::counters{before.allocations, before.waits + 1, before.copies + 1});

  struct damage {
    int input, place, value;
    const char* words;
  };
  for (const damage each : {damage{2, 1, 5, "inputs_begin: expected rising offsets"},
                            {2, 0, -1, "inputs_begin"},
                            {6, 2, 1, "outputs_begin"},
                            {3, 3, 1 << 30, "inputs: expected a map's numbers, from 0 to below 2"},
                            {3, 0, -7, "inputs:"},
                            {4, 2, 3, "input_taps"},
                            {5, 0, 99, "output_order"}}) {
    OrtKernelContext bad = convolution();
    bad.inputs[each.input].words[each.place] = each.value;
    CHECK(layer.run(bad).find(each.words) != std::string::npos);
    CHECK(layer.run(good) == "");
  }
}

TEST_CASE("it can be captured, and a bad map in a replay gives zeros and fails no later run") {
  const session layer("sparse_conv", three_taps);
  OrtKernelContext context = convolution();
  const detail::gpu::graph<vendor> recorded(context.stream,
                                            [&] { CHECK(layer.run(context) == ""); });
  CHECK(holds(context.output, {-1, -1}));
  context.inputs[3].words[1] = 1 << 30;
  recorded.replay();
  CHECK(holds(context.output, {0, 0}));
  OrtKernelContext good = convolution();
  CHECK(layer.run(good) == "");
  context.inputs[3].words[1] = 1;
  recorded.replay();
  CHECK(holds(context.output, {210, 21}));
}

TEST_CASE("a bad index fails its own run, and not the next") {
  const session sums("scatter_sum", {{{"count", {2}}}});
  const auto with_index = [](std::int32_t index) {
    return OrtKernelContext{
        {floats({1, 1, 1}, {3}), {ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64, {1, 1, 1}, {index, 0}}},
        floats({1, 2, 1}, {-1, -1})};
  };
  OrtKernelContext bad = with_index(2), good = with_index(1);
  CHECK(sums.run(bad).find("below 2, got 2") != std::string::npos);
  CHECK(sums.run(good) == "");
  CHECK(holds(good.output, {0, 3}));
}

TEST_CASE("a node whose kernels can meet no fault does not wait") {
  const session product("matmul", {});
  OrtKernelContext context{{floats({1, 1, 2}, {1, 2}), floats({1, 2, 1}, {3, 4})},
                           floats({1, 1, 1}, {0})};
  const emulator::counters before = emulator::calls;
  CHECK(product.run(context) == "");
  CHECK(holds(context.output, {11}));
  CHECK(emulator::calls == before);
}

}  // namespace stand_in
}  // namespace strida::runtime::onnx
