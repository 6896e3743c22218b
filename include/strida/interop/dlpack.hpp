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

inline constexpr std::uint8_t dlpack_bool = 6;  // kDLBool, which headers before 0.8 do not name

template <element T>
constexpr DLDataType dlpack_type() {
  const DLDataTypeCode code = std::is_same_v<T, bfloat16> ? kDLBfloat
                              : floating<T>               ? kDLFloat
                              : std::is_signed_v<T>       ? kDLInt
                                                          : kDLUInt;
  return {std::is_same_v<T, bool> ? dlpack_bool : static_cast<std::uint8_t>(code), 8 * sizeof(T),
          1};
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
template <class Managed, class Array>
struct dlpack_export {
  Array array;
  dims<Array::rank> shape;
  dims<Array::rank> strides;
  Managed managed;
};

template <class Managed, class Array>
Managed* export_as(Array array, int device_id) {
  using owner_type = dlpack_export<Managed, Array>;
  const auto shape = array.shape();
  const auto strides = array.strides();
  auto* const owner = new owner_type{std::move(array), shape, strides, {}};
  using T = typename Array::value_type;
  owner->managed.dl_tensor = {const_cast<T*>(owner->array.data()),
                              {dlpack_device<typename Array::space>, device_id},
                              Array::rank,
                              dlpack_type<T>(),
                              &owner->shape[0],
                              &owner->strides[0],
                              0};
  owner->managed.manager_ctx = owner;
  owner->managed.deleter = [](Managed* self) {
    delete static_cast<owner_type*>(self->manager_ctx);
  };
  return &owner->managed;
}

template <class Array>
inline constexpr bool is_read_only =
    std::is_const_v<std::remove_pointer_t<decltype(std::declval<Array&>().data())>>;

}  // namespace detail

/// Views `source` with its own shape and strides, after checking its type, rank, device and
/// alignment. The memory stays the producer's.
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
  if ((reinterpret_cast<std::uintptr_t>(source.data) + source.byte_offset) % alignof(T) != 0) {
    detail::fail(name, "byte_offset", detail::join("data aligned to ", alignof(T), " bytes"),
                 detail::join("misaligned data, with the offset ", source.byte_offset));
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

/// Gives a DLPack tensor on device `device_id` that borrows a view, or takes over a moved tensor.
/// The consumer calls its `deleter`.
template <detail::array Array>
[[nodiscard]] DLManagedTensor* to_dlpack(Array array, int device_id = 0) {
  static_assert(
      !detail::is_read_only<Array>,
      "strida::to_dlpack: a DLManagedTensor cannot be read-only; use to_dlpack_versioned");
  return detail::export_as<DLManagedTensor>(std::move(array), device_id);
}

#ifdef DLPACK_MAJOR_VERSION

/// Views a versioned DLPack tensor as a plain one, after checking its version too. One that is
/// read-only needs a const `T`.
template <class T, int Rank, class Space = host_space>
view<T, Rank, Space> from_dlpack(const DLManagedTensorVersioned& source) {
  if (source.version.major != DLPACK_MAJOR_VERSION)
    detail::fail("from_dlpack", "major version", DLPACK_MAJOR_VERSION, source.version.major);
  if (!std::is_const_v<T> && (source.flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0)
    detail::fail("from_dlpack", "flags", "a writable tensor, or a const T", "a read-only tensor");
  return from_dlpack<T, Rank, Space>(source.dl_tensor);
}

/// Gives the versioned form of `to_dlpack(array, device_id)`. It also takes a const view, which it
/// marks read-only.
template <detail::array Array>
[[nodiscard]] DLManagedTensorVersioned* to_dlpack_versioned(Array array, int device_id = 0) {
  auto* const managed = detail::export_as<DLManagedTensorVersioned>(std::move(array), device_id);
  managed->version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  managed->flags = detail::is_read_only<Array> ? DLPACK_FLAG_BITMASK_READ_ONLY : 0;
  return managed;
}

#endif

}  // namespace strida
