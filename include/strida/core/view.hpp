#pragma once

#include <concepts>
#include <cstdint>
#include <strida/core/dims.hpp>
#include <strida/core/element.hpp>
#include <strida/core/error.hpp>
#include <type_traits>

namespace strida {

/// Memory that the CPU can address. Each device backend has a `space` of its own.
struct host_space {};

namespace detail {
/// Marks a view that the library built from arguments it has already checked.
struct unchecked_t {};

/// Whether the backend of a space keeps a sum of floats in double.
template <class Space>
inline constexpr bool adds_in_double = true;

/// A backend names here its vendor's types that have the bits of one of ours.
template <class T>
struct own_element : std::type_identity<T> {};
template <class T>
struct own_element<const T> : std::add_const<typename own_element<T>::type> {};
template <class T>
using own_element_t = typename own_element<T>::type;

template <int Rank>
[[gnu::noinline]] void check_needs_no_memory(const dims<Rank>& shape) {
  if (product(shape) > 0)
    fail("make_view", "data", join("memory for shape ", shape), "a null pointer");
}
/// The shape that `reshape` was given, with its -1 replaced so that it may hold `count` elements.
template <int Rank>
dims<Rank> completed(const dims<Rank>& wanted, int64_t count) {
  dims<Rank> shape = wanted;
  int open = -1;
  for (int axis = 0; axis < Rank; ++axis) {
    if (shape[axis] != -1) continue;
    if (open >= 0) fail("reshape", "shape", "at most one -1", wanted);
    shape[open = axis] = 1;
  }
  check_shape("reshape", "shape", shape);
  if (open < 0) return shape;
  if (product(shape) == 0) fail("reshape", "shape", "no 0 beside a -1", wanted);
  shape[open] = count / product(shape);
  return shape;
}

}  // namespace detail

/// A borrowed array: a pointer, extents, and signed strides in elements.
template <class T, int Rank, class Space = host_space>
class view {
 public:
  using element_type = T;                     ///< const if the view only reads
  using value_type = std::remove_const_t<T>;  ///< the type of an element
  using space = Space;                        ///< the memory that it points into
  static constexpr int rank = Rank;           ///< the number of axes

  constexpr view() = default;

  STRIDA_HOST_DEVICE constexpr view(detail::unchecked_t, T* data, const dims<Rank>& shape,
                                    const dims<Rank>& strides)
      : data_(data), shape_(shape), strides_(strides) {}

  /// A view that writes converts to one that only reads.
  template <std::same_as<value_type> Mutable>
    requires std::is_const_v<T>
  STRIDA_HOST_DEVICE constexpr view(const view<Mutable, Rank, Space>& other)
      : data_(other.data()), shape_(other.shape()), strides_(other.strides()) {}

  /// The address of element (0, ..., 0).
  STRIDA_HOST_DEVICE constexpr T* data() const { return data_; }
  /// The extent of each axis.
  STRIDA_HOST_DEVICE constexpr const dims<Rank>& shape() const { return shape_; }
  /// The step along each axis, in elements.
  STRIDA_HOST_DEVICE constexpr const dims<Rank>& strides() const { return strides_; }
  /// The length of an axis, which counts from 0 and is not checked.
  STRIDA_HOST_DEVICE constexpr std::int64_t extent(int axis) const { return shape_[axis]; }
  /// The step along an axis, which counts from 0 and is not checked.
  STRIDA_HOST_DEVICE constexpr std::int64_t stride(int axis) const { return strides_[axis]; }
  /// The number of elements.
  STRIDA_HOST_DEVICE constexpr std::int64_t size() const { return detail::product(shape_); }

  /// The element at a position, which is not checked.
  STRIDA_HOST_DEVICE constexpr T& operator[](const dims<Rank>& position) const {
    return data_[detail::dot(position, strides_)];
  }
  /// The element with one index for each axis, which is not checked.
  template <std::integral... Indices>
  STRIDA_HOST_DEVICE constexpr T& operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == Rank, "strida: give one index for each axis");
    return (*this)[dims<Rank>{indices...}];
  }

  /// The value of the only element.
  value_type item() const {
    static_assert(std::same_as<Space, host_space>,
                  "strida: only host memory can be read; use item(ex, array)");
    if (size() != 1) detail::fail("item", "array", "one element", shape_);
    return *data_;
  }

  /// Every `step`th element of [begin, end) along `axis`.
  [[nodiscard]] view slice(int axis, std::int64_t begin, std::int64_t end,
                           std::int64_t step = 1) const {
    axis = detail::checked_axis("slice", axis, Rank);
    if (begin < 0 || begin > end || end > shape_[axis]) {
      detail::fail("slice", "range", detail::join("0 <= begin <= end <= ", shape_[axis]),
                   dims<2>{begin, end});
    }
    if (step < 1) detail::fail("slice", "step", "at least 1 (flip reverses an axis)", step);
    view result = *this;
    result.shape_[axis] = begin == end ? 0 : (end - begin - 1) / step + 1;
    if (result.shape_[axis] > 1) result.strides_[axis] *= step;
    if (result.size() > 0) result.data_ += begin * strides_[axis];
    return result;
  }

  /// The view at `index` along `axis`, without that axis.
  [[nodiscard]] auto select(int axis, std::int64_t index) const {
    axis = detail::checked_axis("select", axis, Rank);
    if (index < 0 || index >= shape_[axis]) {
      detail::fail("select", "index", detail::join("0 <= index < ", shape_[axis]), index);
    }
    dims<Rank - 1> shape;
    dims<Rank - 1> strides;
    for (int to = 0; to < Rank - 1; ++to) {
      shape[to] = shape_[to < axis ? to : to + 1];
      strides[to] = strides_[to < axis ? to : to + 1];
    }
    return view<T, Rank - 1, Space>({}, slice(axis, index, index + 1).data_, shape, strides);
  }

  /// Axis i of the result is axis `order[i]` of this view.
  [[nodiscard]] view permute(const dims<Rank>& order) const {
    view result = *this;
    unsigned seen = 0;
    for (int to = 0; to < Rank; ++to) {
      const auto from = static_cast<int>(order[to] < 0 ? order[to] + Rank : order[to]);
      if (order[to] < -Rank || order[to] >= Rank || (seen >> from & 1U) != 0) {
        detail::fail("permute", "order", detail::join("each of 0 to ", Rank - 1, " once"), order);
      }
      seen |= 1U << from;
      result.shape_[to] = shape_[from];
      result.strides_[to] = strides_[from];
    }
    return result;
  }

  /// The view with `axis` reversed.
  [[nodiscard]] view flip(int axis) const {
    axis = detail::checked_axis("flip", axis, Rank);
    view result = *this;
    if (size() > 0) result.data_ += (shape_[axis] - 1) * strides_[axis];
    result.strides_[axis] = -strides_[axis];
    return result;
  }

  /// Repeats the view along new leading axes and along axes of extent 1, as NumPy does.
  template <int NewRank>
  [[nodiscard]] view<T, NewRank, Space> broadcast(const dims<NewRank>& shape) const {
    static_assert(NewRank >= Rank, "strida: broadcast cannot drop axes");
    detail::check_shape("broadcast", "shape", shape);
    if (!detail::broadcasts_to(shape_, shape)) {
      detail::fail("broadcast", "shape", detail::join("one that ", shape_, " stretches to"), shape);
    }
    dims<NewRank> strides;
    for (int axis = 0; axis < Rank; ++axis) {
      strides[axis + NewRank - Rank] = shape_[axis] == 1 ? 0 : strides_[axis];
    }
    return {{}, data_, shape, strides};
  }
  /// The same for a shape in braces.
  template <int NewRank>
  [[nodiscard]] auto broadcast(const detail::any_integer (&shape)[NewRank]) const {
    return broadcast(detail::to_dims(shape));
  }

  /// The same elements, in row-major order, under another shape. One extent may be -1, and is then
  /// what the others leave. Throws if that needs a copy.
  template <int NewRank>
  [[nodiscard]] view<T, NewRank, Space> reshape(const dims<NewRank>& wanted) const {
    const dims<NewRank> shape = detail::completed(wanted, size());
    if (detail::product(shape) != size()) {
      detail::fail("reshape", "shape", detail::join(size(), " elements, as in ", shape_), wanted);
    }
    dims<NewRank> strides = detail::row_major(shape);
    // From the innermost axis, cut each new extent off an evenly spaced run of old elements.
    std::int64_t run = 1;
    std::int64_t step = 1;
    for (int to = NewRank - 1, from = Rank - 1; to >= 0 && size() > 0; --to) {
      for (; run % shape[to] != 0; --from) {
        if (run == 1) step = strides_[from];
        if (shape_[from] > 1 && strides_[from] != run * step) {
          detail::fail("reshape", "view", detail::join("strides that need no copy for ", shape),
                       detail::join("shape ", shape_, " with strides ", strides_));
        }
        run *= shape_[from];
      }
      strides[to] = step;
      step *= shape[to];
      run /= shape[to];
    }
    return {{}, data_, shape, strides};
  }
  /// The same for a shape in braces.
  template <int NewRank>
  [[nodiscard]] auto reshape(const detail::any_integer (&shape)[NewRank]) const {
    return reshape(detail::to_dims(shape));
  }

 private:
  T* data_ = nullptr;
  dims<Rank> shape_;
  dims<Rank> strides_;
};

/// A view of `data`, which points at element (0, ..., 0) in `Space`, with `strides` in elements.
/// The pointer is a reference so that an array does not decay to it, and lose its length.
template <class Space = host_space, class T, int Rank>
view<detail::own_element_t<T>, Rank, Space> make_view(
    T* const& data, const dims<Rank>& shape, const std::type_identity_t<dims<Rank>>& strides) {
  detail::check_shape("make_view", "shape", shape);
  std::int64_t room = detail::max_elements;
  for (int axis = 0; axis < Rank; ++axis) {
    const std::int64_t steps = shape[axis] > 1 ? shape[axis] - 1 : 0;
    const std::int64_t limit = steps > 0 ? room / steps : detail::max_elements;
    if (strides[axis] > limit || strides[axis] < -limit) {
      detail::fail("make_view", "strides", detail::join("a reach below 2^56 over ", shape),
                   strides);
    }
    room -= steps * (strides[axis] < 0 ? -strides[axis] : strides[axis]);
  }
  if (data == nullptr) detail::check_needs_no_memory(shape);
  return {{}, reinterpret_cast<detail::own_element_t<T>*>(data), shape, strides};
}

/// A row-major view of `data`.
template <class Space = host_space, class T, int Rank>
view<detail::own_element_t<T>, Rank, Space> make_view(T* const& data, const dims<Rank>& shape) {
  detail::check_shape("make_view", "shape", shape);
  if (data == nullptr) detail::check_needs_no_memory(shape);
  return {{}, reinterpret_cast<detail::own_element_t<T>*>(data), shape, detail::row_major(shape)};
}

/// A strided view, for a shape in braces.
template <class Space = host_space, class T, int Rank>
view<detail::own_element_t<T>, Rank, Space> make_view(
    T* const& data, const detail::any_integer (&shape)[Rank],
    const std::type_identity_t<dims<Rank>>& strides) {
  return make_view<Space>(data, detail::to_dims(shape), strides);
}

/// A row-major view, for a shape in braces.
template <class Space = host_space, class T, int Rank>
view<detail::own_element_t<T>, Rank, Space> make_view(T* const& data,
                                                      const detail::any_integer (&shape)[Rank]) {
  return make_view<Space>(data, detail::to_dims(shape));
}

/// A view of one variable, with no axes.
template <class T>
  requires detail::element<std::remove_const_t<T>>
view<T, 0> make_view(T& variable) {
  return {{}, &variable, {}, {}};
}

namespace detail {

template <class T>
inline constexpr bool is_view = false;
template <class T, int Rank, class Space>
inline constexpr bool is_view<view<T, Rank, Space>> = true;

template <class Space = host_space, class T, int Rank>
constexpr view<T, Rank, Space> dense_view(T* data, const dims<Rank>& shape) {
  return {{}, data, shape, row_major(shape)};
}

/// The same elements, with `axis` as two axes of the lengths `outer` and `inner`.
template <class T, int Rank, class Space>
view<T, Rank + 1, Space> split_axis(const view<T, Rank, Space>& array, int axis, int64_t outer,
                                    int64_t inner) {
  dims<Rank + 1> shape;
  dims<Rank + 1> strides;
  for (int i = 0; i <= Rank; ++i) {
    shape[i] = i == axis ? outer : i == axis + 1 ? inner : array.extent(i > axis ? i - 1 : i);
    strides[i] = array.stride(i > axis ? i - 1 : i) * (i == axis && outer > 1 ? inner : 1);
  }
  return {{}, array.data(), shape, strides};
}

template <class T, int Rank, class Space>
constexpr bool is_row_major(const view<T, Rank, Space>& array) {
  int64_t step = 1;
  for (int axis = Rank - 1; axis >= 0; step *= array.extent(axis--)) {
    if (array.extent(axis) != 1 && array.stride(axis) != step) return array.size() == 0;
  }
  return true;
}

/// The lowest and the highest offset that a non-empty view reaches.
struct reach {
  int64_t low = 0;
  int64_t high = 0;
};

template <class T, int Rank, class Space>
constexpr reach reach_of(const view<T, Rank, Space>& array) {
  reach offsets;
  for (int axis = 0; axis < Rank; ++axis) {
    const int64_t last = (array.extent(axis) - 1) * array.stride(axis);
    (last < 0 ? offsets.low : offsets.high) += last;
  }
  return offsets;
}

/// `array`, if it lies within the `size` elements from its first on.
template <class View>
View checked_within(const char* argument, const View& array, std::size_t size) {
  if (array.size() == 0) return array;
  const reach offsets = reach_of(array);
  if (offsets.low < 0 || static_cast<std::size_t>(offsets.high) >= size) {
    fail("make_view", argument, join("offsets within the ", size, " elements of the data"),
         join(offsets.low, " to ", offsets.high));
  }
  return array;
}

template <class T>
concept built_in_array = std::is_array_v<T>;

template <built_in_array Array>
inline constexpr std::size_t room_in =
    std::is_bounded_array_v<Array> ? std::extent_v<Array> : SIZE_MAX;

}  // namespace detail

/// A strided view of the built-in array `data`, which begins with element (0, ..., 0) and must hold
/// every other.
template <class Space = host_space, detail::built_in_array Array, int Rank>
auto make_view(Array& data, const dims<Rank>& shape,
               const std::type_identity_t<dims<Rank>>& strides) {
  return detail::checked_within("strides", make_view<Space>(&data[0], shape, strides),
                                detail::room_in<Array>);
}

/// A row-major view of the built-in array `data`, which must be long enough.
template <class Space = host_space, detail::built_in_array Array, int Rank>
auto make_view(Array& data, const dims<Rank>& shape) {
  return detail::checked_within("shape", make_view<Space>(&data[0], shape), detail::room_in<Array>);
}

/// A strided view of a built-in array, for a shape in braces.
template <class Space = host_space, detail::built_in_array Array, int Rank>
auto make_view(Array& data, const detail::any_integer (&shape)[Rank],
               const std::type_identity_t<dims<Rank>>& strides) {
  return make_view<Space>(data, detail::to_dims(shape), strides);
}

/// A row-major view of a built-in array, for a shape in braces.
template <class Space = host_space, detail::built_in_array Array, int Rank>
auto make_view(Array& data, const detail::any_integer (&shape)[Rank]) {
  return make_view<Space>(data, detail::to_dims(shape));
}

}  // namespace strida
