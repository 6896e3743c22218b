#pragma once

#include <dlpack/dlpack.h>

#include <cstddef>
#include <cstdint>
#include <strida/core/element.hpp>
#include <strida/core/tensor.hpp>
#include <string>
#include <type_traits>
#include <utility>

namespace strida {
namespace cuda {
struct space;
}
namespace hip {
struct space;
}

namespace detail {

template <element T>
constexpr DLDataType dlpack_type() {
  const DLDataTypeCode code = std::is_same_v<T, bfloat16> ? kDLBfloat
                              : floating<T>               ? kDLFloat
                              : std::is_signed_v<T>       ? kDLInt
                                                          : kDLUInt;
  return {static_cast<std::uint8_t>(code), 8 * sizeof(T), 1};
}

inline std::string describe(DLDataType type) {
  return join("type code ", type.code, " with ", type.bits, " bits and ", type.lanes, " lanes");
}

template <one_of<host_space, cuda::space, hip::space> Space>
inline constexpr DLDeviceType dlpack_device = std::is_same_v<Space, host_space>    ? kDLCPU
                                              : std::is_same_v<Space, cuda::space> ? kDLCUDA
                                                                                   : kDLROCM;

/// Pinned memory is the host's too, and managed memory is both the host's and CUDA's.
template <class Space>
constexpr bool reaches(DLDeviceType device) {
  if (device == kDLCUDAHost || device == kDLROCMHost) return std::is_same_v<Space, host_space>;
  return device == dlpack_device<Space> ||
         (device == kDLCUDAManaged && !std::is_same_v<Space, hip::space>);
}

/// Keeps an exported array, and the extents and strides that its description points to.
template <class Array>
struct dlpack_export {
  Array array;
  dims<Array::rank> shape;
  dims<Array::rank> strides;
  DLManagedTensor managed;
};

}  // namespace detail

/// Views a DLPack tensor, after checking its type, rank and device. It stays the producer's.
template <class T, int Rank, class Space = host_space>
view<T, Rank, Space> from_dlpack(const DLTensor& source) {
  constexpr const char* name = "from_dlpack";
  constexpr DLDataType type = detail::dlpack_type<std::remove_const_t<T>>();
  if (source.ndim != Rank) detail::fail(name, "rank", Rank, source.ndim);
  if (source.dtype.code != type.code || source.dtype.bits != type.bits || source.dtype.lanes != 1) {
    detail::fail(name, "dtype", detail::describe(type), detail::describe(source.dtype));
  }
  if (!detail::reaches<Space>(source.device.device_type)) {
    detail::fail(name, "device type", static_cast<int>(detail::dlpack_device<Space>),
                 static_cast<int>(source.device.device_type));
  }
  auto* const data =
      reinterpret_cast<T*>(static_cast<std::byte*>(source.data) + source.byte_offset);
  dims<Rank> shape;
  dims<Rank> strides;
  for (int axis = 0; axis < Rank; ++axis) {
    shape[axis] = source.shape[axis];
    strides[axis] = source.strides != nullptr ? source.strides[axis] : 0;
  }
  return source.strides != nullptr ? make_view<Space>(data, shape, strides)
                                   : make_view<Space>(data, shape);
}

/// Describes a view, or takes over a moved tensor. The consumer calls the result's `deleter`.
template <detail::array Array>
[[nodiscard]] DLManagedTensor* to_dlpack(Array array, int device_id = 0) {
  using T = typename Array::value_type;
  static_assert(!std::is_const_v<std::remove_pointer_t<decltype(array.data())>>,
                "strida::to_dlpack: a DLManagedTensor cannot be read-only");
  const auto shape = array.shape();
  const auto strides = array.strides();
  auto* const owner = new detail::dlpack_export<Array>{std::move(array), shape, strides, {}};
  owner->managed.dl_tensor = {owner->array.data(),
                              {detail::dlpack_device<typename Array::space>, device_id},
                              Array::rank,
                              detail::dlpack_type<T>(),
                              &owner->shape[0],
                              &owner->strides[0],
                              0};
  owner->managed.manager_ctx = owner;
  owner->managed.deleter = [](DLManagedTensor* self) {
    delete static_cast<detail::dlpack_export<Array>*>(self->manager_ctx);
  };
  return &owner->managed;
}

}  // namespace strida
