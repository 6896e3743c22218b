// A custom operator for each record. This file is compiled once for each provider.

#include "onnx/provider.hpp"

namespace strida::runtime::onnx {
namespace {

/// An option that the graph computes. The node has a place for each, after the record's inputs.
loose_value numbers_from(const record& called, const option& rule, const array& list) {
  const std::int64_t count = list.rank() == 0 ? 1 : list.shape[0].number();
  const auto all = [&]<class T>(T) {
    return std::span(static_cast<const T*>(list.data), static_cast<std::size_t>(count));
  };
  if (list.rank() <= 1 && list.type == type_of<std::int64_t>) return all(std::int64_t{});
  if (list.rank() <= 1 && list.type == type_of<double>) return all(double{});
  fail(called.name, rule.name, "a list of int64 or float64",
       to_string(list.type) + " " + to_string(list.shape));
}

class node_call final : public caller {
 public:
  node_call(const OrtApi& api, OrtKernelContext* context, const record& called, executor& ex)
      : api_(api), context_(context), called_(called), ex_(ex) {}

  /// A graph's tensors are row-major, so a result's axes come in the order that its memory has.
  array allocate(int index, const tensor_spec& wanted) override {
    const auto axis_at = [&](int place) {
      return wanted.order.empty() ? place : wanted.order[place];
    };
    std::vector<std::int64_t> shape(wanted.shape.size());
    for (int place = 0; place < wanted.shape.size(); ++place)
      shape[place] = wanted.shape[axis_at(place)].number();
    OrtValue* value = nullptr;
    check(api_, api_.KernelContext_GetOutput(context_, index, shape.data(), shape.size(), &value));
    const char* const name = called_.results[index];
    if (value == nullptr) fail(called_.name, name, "an output", "none");
    const array stored = borrowed(api_, called_, name, value);
    array result{stored.data, stored.type, wanted.shape, stored.strides};
    for (int place = 0; place < result.rank(); ++place)
      result.strides[axis_at(place)] = stored.strides[place];
    return result;
  }

  executor& start() override { return ex_; }

 private:
  const OrtApi& api_;
  OrtKernelContext* context_;
  const record& called_;
  executor& ex_;
};

class node {
 public:
  node(const OrtApi& api, const OrtKernelInfo* info, const record& called)
      : api_(api), called_(called) {
    std::size_t outputs = 0;
    check(api, api.KernelInfo_GetOutputCount(info, &outputs));
    if (outputs != called.results.size())
      fail(called.name, "outputs", std::to_string(called.results.size()), std::to_string(outputs));
    for (const option& rule : called.options)
      attributes_.push_back(attribute(api, info, rule.name));
  }

  OrtStatus* compute(OrtKernelContext* context) const noexcept {
    return guarded(api_, [&] {
      algebra numbers;
      arguments given = read_arguments(context, numbers);
      lease held(*state_, api_, context, input_value(context, 0));
      const auto lists = check_maps(given, held.get());
      node_call call(api_, context, called_, held.get());
      run_forward(given, call);
      held.finish();
    });
  }

 private:
  /// Null if the node has none there.
  const OrtValue* input_value(const OrtKernelContext* context, std::size_t index) const {
    std::size_t count = 0;
    const OrtValue* value = nullptr;
    check(api_, api_.KernelContext_GetInputCount(context, &count));
    if (index < count) check(api_, api_.KernelContext_GetInput(context, index, &value));
    return value;
  }

  arguments read_arguments(const OrtKernelContext* context, algebra& numbers) const {
    const auto input_at = [&](std::size_t index, const char* name) {
      const OrtValue* const value = input_value(context, index);
      return value != nullptr ? std::optional(borrowed(api_, called_, name, value)) : std::nullopt;
    };
    std::vector<std::optional<array>> inputs;
    for (const input& rule : called_.inputs) inputs.push_back(input_at(inputs.size(), rule.name));
    std::vector<option_value> options(called_.options.size());
    for (std::size_t i = 0; i < options.size(); ++i) {
      const option& rule = called_.options[i];
      if (const auto computed = input_at(inputs.size() + i, rule.name)) {
        read_option(called_, rule, numbers_from(called_, rule, *computed), options[i]);
      } else if (attributes_[i]) {
        const auto borrow = [](const auto& stored) { return loose_value(stored); };
        read_option(called_, rule, std::visit(borrow, *attributes_[i]), options[i]);
      } else {
        read_absent_option(called_, rule, options[i]);
      }
    }
    return {called_, std::move(inputs), std::move(options), numbers};
  }

  const OrtApi& api_;
  const record& called_;
  std::vector<std::optional<attribute_value>> attributes_;
  std::shared_ptr<shared_state> state_ = state_of_all_nodes();
};

/// The schema admits any inputs, so that the record's own checks name what is wrong. Its outputs
/// are one list of mixed types, which leaves those types to the graph.
struct schema : OrtCustomOp {
  const record& called;

  static const record& of(const OrtCustomOp* op) { return static_cast<const schema*>(op)->called; }

  explicit schema(const record& own) : OrtCustomOp{}, called(own) {
    using self = const OrtCustomOp*;
    version = api_version;
    GetName = [](self op) { return of(op).name; };
    GetExecutionProviderType = [](self) { return provider_name; };
    GetStartVersion = [](self) { return 1; };
    GetEndVersion = [](self) { return 1; };
    GetInputTypeCount = [](self op) { return of(op).inputs.size() + of(op).options.size(); };
    GetOutputTypeCount = [](self) { return std::size_t{1}; };
    GetInputType =
        GetOutputType = [](self, std::size_t) { return ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED; };
    GetInputCharacteristic = [](self, std::size_t) { return INPUT_OUTPUT_OPTIONAL; };
    GetOutputCharacteristic = [](self, std::size_t) { return INPUT_OUTPUT_VARIADIC; };
    GetInputMemoryType = [](self op, std::size_t index) {
      return index < of(op).inputs.size() ? OrtMemTypeDefault : OrtMemTypeCPUInput;
    };
    GetVariadicInputMinArity = GetVariadicOutputMinArity = [](self) { return 1; };
    GetVariadicInputHomogeneity = GetVariadicOutputHomogeneity = [](self) { return 0; };
    CreateKernelV2 = [](self op, const OrtApi* api, const OrtKernelInfo* info, void** kernel) {
      return guarded(*api, [&] { *kernel = new node(*api, info, of(op)); });
    };
    KernelComputeV2 = [](void* kernel, OrtKernelContext* context) {
      return static_cast<const node*>(kernel)->compute(context);
    };
    KernelDestroy = [](void* kernel) { delete static_cast<node*>(kernel); };
  }
};

}  // namespace

void add_operators(const OrtApi& api, OrtCustomOpDomain* domain) {
  static const std::vector<schema> schemas(records().begin(), records().end());
  for (const schema& each : schemas) check(api, api.CustomOpDomain_Add(domain, &each));
}

}  // namespace strida::runtime::onnx
