#pragma once

// The forms of `make_view` whose data is a std::vector, std::span or std::array, or whose shape is
// one.

#include <concepts>
#include <strida/core/view.hpp>
#include <type_traits>
#include <utility>

namespace strida {
namespace detail {

template <class T>
concept contiguous = requires(T& range) {
  range.begin();
  range.size();
  requires std::is_pointer_v<decltype(range.data())>;
};

template <class Data>
auto* data_of(Data&& data) {
  // Of these, only a span has an element_type, and only a span does not own its elements.
  constexpr bool borrows = requires { typename std::remove_cvref_t<Data>::element_type; };
  static_assert(
      std::is_lvalue_reference_v<Data> || borrows,
      "strida::make_view: a temporary container would be freed too early; give it a name");
  return data.data();
}

template <class T>
concept integer_list = contiguous<const T> && std::integral<typename T::value_type>;

template <int Rank, class List>
dims<Rank> listed_dims(const char* argument, const List& list) {
  if (std::cmp_not_equal(list.size(), Rank))
    fail("make_view", argument, join(Rank, " numbers, one for each axis"), list.size());
  dims<Rank> values;
  for (int axis = 0; axis < Rank; ++axis) values[axis] = static_cast<int64_t>(list.data()[axis]);
  return values;
}

}  // namespace detail

/// Borrows all of `data`, which must have exactly the elements of `shape`.
template <class Space = host_space, detail::contiguous Data, int Rank>
auto make_view(Data&& data, const dims<Rank>& shape) {
  detail::check_shape("make_view", "shape", shape);
  if (std::cmp_not_equal(data.size(), detail::product(shape)))
    detail::fail("make_view", "data",
                 detail::join(detail::product(shape), " elements for shape ", shape), data.size());
  return make_view<Space>(detail::data_of(std::forward<Data>(data)), shape);
}

/// A strided view of `data`, which begins with element (0, ..., 0) and must hold every other.
template <class Space = host_space, detail::contiguous Data, int Rank>
auto make_view(Data&& data, const dims<Rank>& shape,
               const std::type_identity_t<dims<Rank>>& strides) {
  const auto size = data.size();
  return detail::checked_within(
      "strides", make_view<Space>(detail::data_of(std::forward<Data>(data)), shape, strides), size);
}

/// A row-major view of a container, for a shape in braces.
template <class Space = host_space, detail::contiguous Data, int Rank>
auto make_view(Data&& data, const detail::any_integer (&shape)[Rank]) {
  return make_view<Space>(std::forward<Data>(data), detail::to_dims(shape));
}

/// A strided view of a container, for a shape in braces.
template <class Space = host_space, detail::contiguous Data, int Rank>
auto make_view(Data&& data, const detail::any_integer (&shape)[Rank],
               const std::type_identity_t<dims<Rank>>& strides) {
  return make_view<Space>(std::forward<Data>(data), detail::to_dims(shape), strides);
}

/// A row-major view, for a shape whose length is known only at run time, and must be `Rank`.
template <int Rank, class Space = host_space, class Data, detail::integer_list Shape>
auto make_view(Data&& data, const Shape& shape) {
  return make_view<Space>(std::forward<Data>(data), detail::listed_dims<Rank>("shape", shape));
}

/// The same with strides, of which there must be `Rank` too.
template <int Rank, class Space = host_space, class Data, detail::integer_list Shape,
          detail::integer_list Strides>
auto make_view(Data&& data, const Shape& shape, const Strides& strides) {
  return make_view<Space>(std::forward<Data>(data), detail::listed_dims<Rank>("shape", shape),
                          detail::listed_dims<Rank>("strides", strides));
}

}  // namespace strida
