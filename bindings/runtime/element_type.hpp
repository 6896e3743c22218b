#pragma once

// Element types as values, and sets of them.

#include <cstdint>
#include <strida/core/float16.hpp>
#include <string>
#include <type_traits>
#include <vector>

namespace strida::runtime {

/// DLPack's description, so that a type which no operator takes can still be named.
struct element_type {
  enum class family : std::uint8_t {
    signed_integer,
    unsigned_integer,
    floating,
    handle,
    brain_floating,
    complex,
    boolean
  };

  family kind = family::floating;
  std::uint8_t bits = 0;

  bool operator==(const element_type&) const = default;
};

/// As NumPy and PyTorch spell it: "float32", "bool".
std::string to_string(element_type type);

template <class T>
inline constexpr element_type type_of{
    std::is_same_v<T, bfloat16> ? element_type::family::brain_floating
    : std::is_unsigned_v<T>     ? element_type::family::unsigned_integer
    : std::is_integral_v<T>     ? element_type::family::signed_integer
                                : element_type::family::floating,
    8 * sizeof(T)};

/// The type that goes with data of type T in coordinates and weights.
template <class T>
using real_of = std::conditional_t<std::is_same_v<T, double>, double, float>;

/// One list serves both to check an array and to choose the code for it.
template <class... Types>
struct type_list {
  operator std::vector<element_type>() const { return {type_of<Types>...}; }

  template <class Function, class... Rest>
  static constexpr bool can_call = (std::is_invocable_v<Function, Types, Rest...> && ...);

  /// Calls use(T{}) for the T that `type` describes. The record's check has seen that there is one.
  template <class Use>
  void dispatch(element_type type, const Use& use) const {
    static_cast<void>(((type == type_of<Types> && (use(Types{}), true)) || ...));
  }
};

inline constexpr type_list<half, bfloat16, float, double> floating_types;
inline constexpr type_list<float, double> real_types;
inline constexpr type_list<half, bfloat16, float, double, std::uint8_t> pixel_types;
inline constexpr type_list<std::int32_t> int32_only;

}  // namespace strida::runtime
