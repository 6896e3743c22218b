#pragma once

#include <algorithm>
#include <cstddef>
#include <strida/ascend/cann.hpp>
#include <strida/core/element.hpp>
#include <strida/core/view.hpp>
#include <vector>

namespace strida {
namespace ascend {
/// The memory of an Ascend NPU, as the `Space` of a view or a tensor.
struct space {};
}  // namespace ascend

template <>
inline constexpr bool detail::adds_in_double<ascend::space> = false;

namespace detail::ascend {

using space = strida::ascend::space;

/// A wide unsigned integer is only ever moved, as a signed one.
template <class T>
constexpr data_type type_of() {
  using enum data_type;
  if constexpr (floating<T>) {
    return sizeof(T) == 8            ? float64
           : sizeof(T) == 4          ? float32
           : std::is_same_v<T, half> ? float16
                                     : bfloat16;
  } else {
    return sizeof(T) == 8            ? int64
           : sizeof(T) == 4          ? int32
           : std::is_signed_v<T>     ? (sizeof(T) == 2 ? int16 : int8)
           : sizeof(T) == 2          ? uint16
           : std::is_same_v<T, bool> ? boolean
                                     : uint8;
  }
}

constexpr int64_t size_of(data_type type) {
  using enum data_type;
  return type == float64 || type == int64                   ? 8
         : type == float32 || type == int32                 ? 4
         : type == int8 || type == uint8 || type == boolean ? 1
                                                            : 2;
}

/// A shape or strides. As with `dims`, an axis is an int.
struct extents : std::vector<int64_t> {
  using vector::vector;

  int64_t& operator[](int axis) { return begin()[axis]; }
  int64_t operator[](int axis) const { return begin()[axis]; }
};

/// A view whose type and rank are values, as CANN takes them. It has at least one axis.
struct device_array {
  std::byte* data = nullptr;
  data_type type{};
  extents shape;
  extents strides;

  device_array() = default;

  device_array(void* memory, data_type element, extents row_major)
      : data(static_cast<std::byte*>(memory)),
        type(element),
        shape(std::move(row_major)),
        strides(shape.size()) {
    int64_t step = 1;
    for (int axis = rank() - 1; axis >= 0; step *= shape[axis--]) strides[axis] = step;
  }

  template <class T, int Rank>
  device_array(const view<T, Rank, space>& array)
      : data(const_cast<std::byte*>(reinterpret_cast<const std::byte*>(array.data()))),
        type(type_of<std::remove_const_t<T>>()),
        shape(std::max(Rank, 1), 1),
        strides(shape) {
    for (int axis = 0; axis < Rank; ++axis) {
      shape[axis] = array.extent(axis);
      if (shape[axis] > 1) strides[axis] = array.stride(axis);
    }
  }

  bool operator==(const device_array&) const = default;

  int rank() const { return static_cast<int>(shape.size()); }

  int64_t size() const {
    int64_t count = 1;
    for (const int64_t extent : shape) count *= extent;
    return count;
  }

  size_t bytes() const { return static_cast<size_t>(size() * size_of(type)); }

  bool runs_backwards() const {
    return std::any_of(strides.begin(), strides.end(), [](int64_t stride) { return stride < 0; });
  }

  /// How far `data` lies past an address that CANN accepts.
  int64_t misalignment() const {
    return static_cast<int64_t>(reinterpret_cast<std::uintptr_t>(data) % 32);
  }

  bool is_row_major() const {
    const device_array dense(data, type, shape);
    for (int axis = 0; axis < rank(); ++axis) {
      if (shape[axis] > 1 && strides[axis] != dense.strides[axis]) return false;
    }
    return true;
  }

  device_array slice(int axis, int64_t first, int64_t count, int64_t step = 1) const {
    device_array part = *this;
    part.data += first * strides[axis] * size_of(type);
    part.shape[axis] = count;
    part.strides[axis] *= step;
    return part;
  }

  /// With the axis `from` at `to`.
  device_array move_axis(int from, int to) const {
    device_array moved = *this;
    for (extents* list : {&moved.shape, &moved.strides}) {
      const int64_t entry = (*list)[from];
      list->erase(list->begin() + from);
      list->insert(list->begin() + to, entry);
    }
    return moved;
  }

  device_array flip(int axis) const {
    device_array flipped = slice(axis, shape[axis] - 1, shape[axis]);
    flipped.strides[axis] = -strides[axis];
    return flipped;
  }

  device_array broadcast(const extents& to) const {
    device_array stretched = *this;
    stretched.shape = to;
    stretched.strides.assign(to.size(), 0);
    for (int back = 1; back <= rank(); ++back) {
      if (shape.end()[-back] == to.end()[-back])
        stretched.strides.end()[-back] = strides.end()[-back];
    }
    return stretched;
  }
};

template <int Rank>
extents extents_of(const dims<Rank>& shape) {
  return Rank > 0 ? extents(shape.data(), shape.data() + Rank) : extents{1};
}

}  // namespace detail::ascend
}  // namespace strida
