#pragma once

#include <string_view>

namespace strida::detail::ascend {

/// A set of the families that CANN's documentation tells apart.
using chips = unsigned;

inline constexpr chips chip_310 = 1;  ///< also the 310B
inline constexpr chips chip_310p = 2;
inline constexpr chips first_910 = 4;
inline constexpr chips later_910 = 8;  ///< Atlas A2 and A3
inline constexpr chips newer_chip = 16;
inline constexpr chips any_910 = first_910 | later_910;
inline constexpr chips all_chips = 31;

/// The second generation is Ascend910B1 to B4, and the third Ascend910_ and a number.
constexpr chips family_of(std::string_view name) {
  constexpr std::string_view trainer = "Ascend910";
  if (name.starts_with("Ascend310")) return name.starts_with("Ascend310P") ? chip_310p : chip_310;
  if (!name.starts_with(trainer)) return newer_chip;
  return name.find_first_of("0123456789", trainer.size()) == name.npos ? first_910 : later_910;
}

}  // namespace strida::detail::ascend
