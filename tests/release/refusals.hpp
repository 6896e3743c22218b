#pragma once

// Takes the place of a release's checks of errors, for scripts/check-release. What was refused must
// still be, in any words, unless a later feature has given it a meaning.

#include <doctest/doctest.h>

#include <algorithm>
#include <functional>
#include <initializer_list>
#include <strida/core/error.hpp>
#include <string_view>

#undef CHECK_THROWS_WITH
#define CHECK_THROWS_WITH(expression, ...) CHECK_THROWS_AS(expression, strida::error)

namespace test {

/// Each is named by a part of the message that the release expected.
inline constexpr std::string_view accepted_since[] = {
    "nearest, nearest_exact",  // resize_mode{4} is now `area`
};

inline void check_error(const std::function<void()>& call,
                        std::initializer_list<std::string_view> parts) {
  if (std::ranges::find_first_of(parts, accepted_since) != parts.end()) return;
  INFO("the release's message had: ", *parts.begin());
  CHECK_THROWS_AS(call(), strida::error);
}

}  // namespace test
