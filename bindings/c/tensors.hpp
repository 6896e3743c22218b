#pragma once

// DLPack's tensors as the runtime's arrays, and back.

#include <cstdint>
#include <string>

#include "c/device.hpp"
#include "runtime/loose.hpp"

namespace strida::runtime::c {

/// It looks at neither the data nor the device.
inline array described(const record& called, const char* name, const DLTensor& tensor) {
  if (tensor.dtype.lanes != 1)
    fail(called.name, name, "1 lane", std::to_string(tensor.dtype.lanes));
  if (tensor.ndim < 0) fail(called.name, name, "0 to 8 axes", std::to_string(tensor.ndim));
  if (tensor.ndim > 0 && tensor.shape == nullptr) fail(called.name, name, "a shape", "null");
  auto* const data =
      tensor.data == nullptr ? nullptr : static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  return array_from(called, name, data,
                    {static_cast<element_type::family>(tensor.dtype.code), tensor.dtype.bits},
                    {tensor.shape, static_cast<std::size_t>(tensor.ndim)}, tensor.strides);
}

/// The same for a tensor that the executor is to read or write.
inline array borrowed(const device& on, const record& called, const char* name,
                      const DLTensor& tensor) {
  // Read as a number, since a caller's may be none of this header's enumerators.
  int type = 0;
  __builtin_memcpy(&type, &tensor.device.device_type, sizeof type);
  if (!on.reaches(type, tensor.device.device_id))
    fail(called.name, name, device::reach,
         detail::join("device ", tensor.device.device_id, " of type ", type));
  const array found = described(called, name, tensor);
  const std::uintptr_t past =
      reinterpret_cast<std::uintptr_t>(found.data) % std::max(tensor.dtype.bits / 8, 1);
  if (past != 0) {
    fail(called.name, name, "an address 0 bytes past a multiple of an element's size",
         std::to_string(past));
  }
  return found;
}

inline DLDataType to_dlpack_type(element_type type) {
  return {static_cast<std::uint8_t>(type.kind), type.bits, 1};
}

inline std::size_t bytes_of(const tensor_spec& wanted) {
  length bytes = wanted.type.bits / 8;
  for (const length extent : wanted.shape) bytes = bytes * extent;
  return static_cast<std::size_t>(bytes.number());
}

/// A row-major tensor that its `managed` description can delete.
class owned_tensor {
 public:
  owned_tensor(device& on, const tensor_spec& wanted)
      : shape_(numbers_in(wanted.shape)), strides_(shape_), memory_(on.allocate(bytes_of(wanted))) {
    const int last = shape_.size() - 1;
    for (int axis = last; axis >= 0; --axis)
      strides_[axis] = axis == last ? 1 : strides_[axis + 1] * shape_[axis + 1];
    managed.dl_tensor = {
        memory_.data(), on.place(), shape_.size(), to_dlpack_type(wanted.type), &shape_[0],
        &strides_[0],   0};
    managed.manager_ctx = this;
    managed.deleter = [](DLManagedTensor* self) {
      delete static_cast<owned_tensor*>(self->manager_ctx);
    };
  }
  owned_tensor(const owned_tensor&) = delete;

  DLManagedTensor managed{};

 private:
  per_axis<std::int64_t> shape_;
  per_axis<std::int64_t> strides_;
  detail::buffer memory_;
};

}  // namespace strida::runtime::c
