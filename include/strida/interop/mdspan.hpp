#pragma once

// Works on any implementation of mdspan (the standard's, Kokkos's, libcu++'s), so it includes none.

#include <strida/core/view.hpp>
#include <type_traits>
#include <utility>

namespace strida {

/// Views `span`, whose memory is in `Space`, with its own shape and strides. It must have a strided
/// layout and plain pointers.
template <class Space = host_space, class Mdspan>
auto from_mdspan(const Mdspan& span) {
  static_assert(Mdspan::is_always_strided(), "strida::from_mdspan: the layout must be strided");
  static_assert(std::is_same_v<typename Mdspan::reference, typename Mdspan::element_type&>,
                "strida::from_mdspan: the accessor must give plain references");
  constexpr auto rank = static_cast<int>(Mdspan::rank());
  dims<rank> shape;
  dims<rank> strides;
  if constexpr (rank > 0) {
    for (int axis = 0; axis < rank; ++axis) {
      shape[axis] = static_cast<std::int64_t>(span.extent(detail::to_unsigned(axis)));
      strides[axis] = static_cast<std::int64_t>(span.stride(detail::to_unsigned(axis)));
    }
  }
  // A layout need not put its first element at offset 0.
  const auto first = [&]<int... Axis>(std::integer_sequence<int, Axis...>) {
    return span.empty() ? 0 : span.mapping()((0 * Axis)...);
  }(std::make_integer_sequence<int, rank>{});
  return make_view<Space>(span.data_handle() + first, shape, strides);
}

}  // namespace strida
