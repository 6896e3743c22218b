#pragma once

#include <cstddef>
#include <strida/core/config.hpp>
#include <utility>

namespace strida::detail {

template <std::size_t Index, class T>
struct pack_item {
  T value;
};

template <class Indices, class... Ts>
struct indexed_pack;

template <std::size_t... Index, class... Ts>
struct indexed_pack<std::index_sequence<Index...>, Ts...> : pack_item<Index, Ts>... {
  template <class Function>
  decltype(auto) apply(Function&& function) {
    return function(pack_item<Index, Ts>::value...);
  }
  template <class Function>
  decltype(auto) apply(Function&& function) const {
    return function(pack_item<Index, Ts>::value...);
  }
};

/// A tuple that is trivially copyable and usable in kernels, which `std::tuple` is not.
template <class... Ts>
using pack = indexed_pack<std::index_sequence_for<Ts...>, Ts...>;

template <class... Ts>
pack<Ts...> make_pack(const Ts&... values) {
  return {{values}...};
}

template <std::size_t Index, class T>
STRIDA_HOST_DEVICE STRIDA_INLINE const T& item(const pack_item<Index, T>& items) {
  return items.value;
}
template <std::size_t Index, class T>
STRIDA_HOST_DEVICE STRIDA_INLINE T& item(pack_item<Index, T>& items) {
  return items.value;
}

}  // namespace strida::detail
