#pragma once

// ONNX Runtime's C interface, with exceptions for its statuses. Nothing here links the runtime.

#include <onnxruntime_c_api.h>

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "runtime/loose.hpp"

namespace strida::runtime::onnx {

/// The first with threads and scratch memory for custom operators.
inline constexpr std::uint32_t api_version = 18;

/// Runs `work`, and turns what it throws into a status.
template <class Work>
OrtStatus* guarded(const OrtApi& api, const Work& work) noexcept {
  try {
    work();
    return nullptr;
  } catch (const error& refusal) {
    return api.CreateStatus(ORT_INVALID_ARGUMENT, refusal.what());
  } catch (const std::exception& other) {
    return api.CreateStatus(ORT_FAIL, other.what());
  }
}

inline void check(const OrtApi& api, OrtStatus* failure) {
  const std::unique_ptr<OrtStatus, void (*)(OrtStatus*)> status(failure, api.ReleaseStatus);
  if (status) throw std::runtime_error(api.GetErrorMessage(failure));
}

inline bool succeeds(const OrtApi& api, OrtStatus* status) {
  api.ReleaseStatus(status);
  return status == nullptr;
}

/// The types that no operator takes all become a handle.
inline element_type type_from(ONNXTensorElementDataType type) {
  constexpr std::pair<ONNXTensorElementDataType, element_type> known[] = {
      {ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, type_of<float>},
      {ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE, type_of<double>},
      {ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16, type_of<half>},
      {ONNX_TENSOR_ELEMENT_DATA_TYPE_BFLOAT16, type_of<bfloat16>},
      {ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8, type_of<std::uint8_t>},
      {ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8, type_of<std::int8_t>},
      {ONNX_TENSOR_ELEMENT_DATA_TYPE_INT16, type_of<std::int16_t>},
      {ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32, type_of<std::int32_t>},
      {ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64, type_of<std::int64_t>},
      {ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL, {element_type::family::boolean, 8}}};
  for (const auto& [theirs, ours] : known) {
    if (type == theirs) return ours;
  }
  return {element_type::family::handle, 64};
}

inline array borrowed(const OrtApi& api, const record& called, const char* name,
                      const OrtValue* value) {
  OrtTensorTypeAndShapeInfo* made = nullptr;
  check(api, api.GetTensorTypeAndShape(value, &made));
  const std::unique_ptr<OrtTensorTypeAndShapeInfo, void (*)(OrtTensorTypeAndShapeInfo*)> form(
      made, api.ReleaseTensorTypeAndShapeInfo);
  ONNXTensorElementDataType type{};
  std::size_t rank = 0;
  void* data = nullptr;
  check(api, api.GetTensorElementType(made, &type));
  check(api, api.GetDimensionsCount(made, &rank));
  std::vector<std::int64_t> shape(rank);
  check(api, api.GetDimensions(made, shape.data(), rank));
  check(api, api.GetTensorMutableData(const_cast<OrtValue*>(value), &data));
  return array_from(called, name, data, type_from(type), shape);
}

using attribute_value = std::variant<std::vector<std::int64_t>, std::vector<double>, std::string>;

/// A node's attribute, whichever type it has.
inline std::optional<attribute_value> attribute(const OrtApi& api, const OrtKernelInfo* node,
                                                const char* name) {
  std::size_t size = 0;
  if (std::int64_t whole = 0; succeeds(api, api.KernelInfoGetAttribute_int64(node, name, &whole)))
    return std::vector{whole};
  if (float real = 0; succeeds(api, api.KernelInfoGetAttribute_float(node, name, &real)))
    return std::vector<double>{real};
  if (succeeds(api, api.KernelInfoGetAttribute_string(node, name, nullptr, &size))) {
    std::string text(size, '\0');
    check(api, api.KernelInfoGetAttribute_string(node, name, text.data(), &size));
    text.pop_back();
    return text;
  }
  // A list of one type reads as an empty list of the other.
  if (succeeds(api, api.KernelInfoGetAttributeArray_float(node, name, nullptr, &size)) &&
      size > 0) {
    std::vector<float> reals(size);
    check(api, api.KernelInfoGetAttributeArray_float(node, name, reals.data(), &size));
    return std::vector<double>(reals.begin(), reals.end());
  }
  if (!succeeds(api, api.KernelInfoGetAttributeArray_int64(node, name, nullptr, &size)))
    return std::nullopt;
  std::vector<std::int64_t> wholes(size);
  check(api, api.KernelInfoGetAttributeArray_int64(node, name, wholes.data(), &size));
  return wholes;
}

}  // namespace strida::runtime::onnx
