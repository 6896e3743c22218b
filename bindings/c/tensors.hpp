#pragma once

// DLPack's tensors as the runtime's arrays, and back.

#include <cstdint>
#include <string>
#include <vector>

#include "c/device.hpp"
#include "runtime/loose.hpp"

namespace strida::runtime::c {

inline array borrowed(const device& on, const record& called, const char* name,
                      const DLTensor& tensor) {
  const auto require = [&](bool holds, const char* expected, std::int64_t got) {
    if (!holds) fail(called.name, name, expected, std::to_string(got));
  };
  // Read as a number, since a caller's may be none of this header's enumerators.
  int type = 0;
  __builtin_memcpy(&type, &tensor.device.device_type, sizeof type);
  if (!on.reaches(type, tensor.device.device_id))
    fail(called.name, name, device::reach,
         detail::join("device ", tensor.device.device_id, " of type ", type));
  require(tensor.dtype.lanes == 1, "1 lane", tensor.dtype.lanes);
  require(tensor.ndim >= 0, "0 to 8 axes", tensor.ndim);
  if (tensor.ndim > 0 && tensor.shape == nullptr) fail(called.name, name, "a shape", "null");
  auto* const data =
      tensor.data == nullptr ? nullptr : static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  const std::uintptr_t past =
      reinterpret_cast<std::uintptr_t>(data) % std::max(tensor.dtype.bits / 8, 1);
  require(past == 0, "an address 0 bytes past a multiple of an element's size",
          static_cast<std::int64_t>(past));
  return array_from(called, name, data,
                    {static_cast<element_type::family>(tensor.dtype.code), tensor.dtype.bits},
                    {tensor.shape, static_cast<std::size_t>(tensor.ndim)}, tensor.strides);
}

/// A row-major tensor that its `managed` description can delete.
class owned_tensor {
 public:
  owned_tensor(device& on, const tensor_spec& wanted) : shape_(numbers_in(wanted.shape)) {
    length bytes = wanted.type.bits / 8;
    for (const length extent : wanted.shape) bytes = bytes * extent;
    memory_ = on.allocate(bytes.number());
    strides_.assign(shape_.size(), 1);
    for (auto axis = std::ssize(shape_) - 1; axis > 0; --axis)
      strides_[axis - 1] = strides_[axis] * shape_[axis];
    managed.dl_tensor = {memory_.data(),
                         on.place(),
                         wanted.shape.size(),
                         {static_cast<std::uint8_t>(wanted.type.kind), wanted.type.bits, 1},
                         shape_.data(),
                         strides_.data(),
                         0};
    managed.manager_ctx = this;
    managed.deleter = [](DLManagedTensor* self) {
      delete static_cast<owned_tensor*>(self->manager_ctx);
    };
  }
  owned_tensor(const owned_tensor&) = delete;

  DLManagedTensor managed{};

 private:
  std::vector<std::int64_t> shape_;
  std::vector<std::int64_t> strides_;
  detail::buffer memory_;
};

}  // namespace strida::runtime::c
