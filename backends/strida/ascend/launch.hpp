#pragma once

// Queues one of CANN's operators, and destroys its descriptors on every path.

#include <functional>
#include <initializer_list>
#include <strida/ascend/context.hpp>
#include <utility>
#include <vector>

namespace strida::detail::ascend {

/// A number, in the type that it is computed in.
struct number {
  data_type type;
  double real;
  int64_t whole;

  template <class T>
  static number of(data_type type, T value) {
    return {type, static_cast<double>(value), convert<int64_t>(value)};
  }
};

struct int_array {
  extents values;
};

template <int Count>
struct bool_array {
  bool values[Count];
};

class descriptors {
 public:
  descriptors(device_queue& queue, data_format of_images)
      : queue_(queue), api_(queue.api), of_images_(of_images) {
    held_.reserve(most);
  }
  descriptors(const descriptors&) = delete;
  ~descriptors() {
    for (const entry& made : held_) {
      if (made.destroy != nullptr) queue_.call_in_cleanup(*made.destroy, made.object);
      if (made.destroy_quietly != nullptr)
        queue_.call_in_cleanup(*made.destroy_quietly, made.object);
    }
  }

  handle hold(handle object, const symbol<status(handle)>& destroy) {
    return held_.emplace_back(entry{object, &destroy, nullptr}).object;
  }
  handle hold(handle object, const symbol<void(handle)>& destroy) {
    return held_.emplace_back(entry{object, nullptr, &destroy}).object;
  }

  /// For an object that CANN has taken over.
  void forget_last() { held_.pop_back(); }

  // Each turns an argument of an aclnn operator into what CANN takes.

  template <class T>
    requires std::is_scalar_v<T>
  T operator()(T plain) const {
    return plain;
  }

  /// The strides must not be negative.
  handle operator()(const device_array& array) {
    const int64_t offset = array.misalignment() / size_of(array.type);
    int64_t storage = offset + 1;
    for (int axis = 0; axis < array.rank(); ++axis)
      storage += (array.shape[axis] - 1) * array.strides[axis];
    return hold(queue_.call(api_.aclCreateTensor, array.shape.data(), array.shape.size(),
                            array.type, array.strides.data(), offset, format_of(array), &storage, 1,
                            array.data - array.misalignment()),
                api_.aclDestroyTensor);
  }

  handle operator()(number value) {
    const bool whole = value.type == data_type::int32 || value.type == data_type::int64;
    return hold(whole ? queue_.call(api_.aclCreateScalar, &value.whole, data_type::int64)
                      : queue_.call(api_.aclCreateScalar, &value.real, data_type::float64),
                api_.aclDestroyScalar);
  }

  handle operator()(const int_array& list) {
    return hold(queue_.call(api_.aclCreateIntArray, list.values.data(), list.values.size()),
                api_.aclDestroyIntArray);
  }

  template <int Count>
  handle operator()(const bool_array<Count>& list) {
    return hold(queue_.call(api_.aclCreateBoolArray, list.values, Count), api_.aclDestroyBoolArray);
  }

  data_format format_of(const device_array& array) const {
    return array.rank() == 4 ? of_images_ : data_format::nd;
  }

 private:
  static constexpr size_t most = 16;  // in one launch; reserved, so that holding cannot fail

  struct entry {
    handle object;
    const symbol<status(handle)>* destroy;
    const symbol<void(handle)>* destroy_quietly;
  };

  device_queue& queue_;
  const cann& api_;
  data_format of_images_;
  std::vector<entry> held_;
};

/// Of the first array among a launch's arguments.
template <class First, class... Rest>
data_type leading_type(const First& first, const Rest&... rest) {
  if constexpr (std::is_same_v<First, device_array>) {
    return first.type;
  } else {
    return leading_type(rest...);
  }
}

/// Throws an obstacle if the operator's row rules out this chip or type.
template <class... Parameters, class... Arguments>
void launch(context& ctx, const two_phase<Parameters...>& op, const Arguments&... arguments) {
  if (!ctx.runs(op)) throw obstacle(join("it has no ", op.run.name, " on the ", ctx.queue.chip()));
  if (const data_type type = leading_type(arguments...); (op.takes & only(type)) == 0)
    throw obstacle(join(op.run.name, " takes no ",
                        type == data_type::float64 ? "doubles" : "values of this type"));
  if (ctx.checking) return;
  descriptors described(ctx.queue, op.format);
  uint64_t bytes = 0;
  handle plan = nullptr;
  ctx.queue.call(op.plan, described(arguments)..., &bytes, &plan);
  described.hold(plan, ctx.api().aclDestroyAclOpExecutor);
  void* const workspace =
      bytes > 0 ? ctx.memory.take<std::byte>(static_cast<int64_t>(bytes)) : nullptr;
  described.forget_last();  // The second phase frees it.
  ctx.queue.call(op.run, workspace, bytes, plan, ctx.queue.stream());
}

/// An array of an aclop operator: row-major and aligned.
struct named_array {
  device_array array;
  text name = nullptr;
};

/// Runs an operator of the older, compiling interface.
inline void compile_and_launch(context& ctx, text type,
                               std::initializer_list<named_array> inputs_then_output,
                               const std::function<void(handle)>& set_attributes) {
  if (ctx.checking) return;
  const cann& api = ctx.api();
  if (ctx.sets_compile_options) {
    // These operators have no prebuilt kernels, and CANN would otherwise lower floats to halves.
    ctx.queue.call(api.aclSetCompileopt, compile_option::jit_compile, "enable");
    if (ctx.queue.is_among(later_910 | newer_chip))
      ctx.queue.call(api.aclSetCompileopt, compile_option::precision_mode,
                     "must_keep_origin_dtype");
  }
  descriptors described(ctx.queue, data_format::nchw);
  std::vector<handle> shapes;
  std::vector<handle> buffers;
  for (const auto& [array, name] : inputs_then_output) {
    shapes.push_back(
        described.hold(ctx.queue.call(api.aclCreateTensorDesc, array.type, array.rank(),
                                      array.shape.data(), described.format_of(array)),
                       api.aclDestroyTensorDesc));
    if (name != nullptr) ctx.queue.call(api.aclSetTensorDescName, shapes.back(), name);
    buffers.push_back(
        described.hold(ctx.queue.call(api.aclCreateDataBuffer, array.data, array.bytes()),
                       api.aclDestroyDataBuffer));
  }
  handle attributes = described.hold(ctx.queue.call(api.aclopCreateAttr), api.aclopDestroyAttr);
  set_attributes(attributes);
  ctx.queue.call(api.aclopCompileAndExecute, type, static_cast<int>(shapes.size()) - 1,
                 shapes.data(), buffers.data(), 1, &shapes.back(), &buffers.back(), attributes,
                 engine::system, compile_type::system, nullptr, ctx.queue.stream());
}

}  // namespace strida::detail::ascend
