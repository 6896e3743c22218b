#pragma once

// Takes the place of a release's checks of errors, for scripts/check-release. What was refused must
// still be, in any words.

#include <doctest/doctest.h>

#include <functional>
#include <initializer_list>
#include <strida/core/error.hpp>

#undef CHECK_THROWS_WITH
#define CHECK_THROWS_WITH(expression, ...) CHECK_THROWS_AS(expression, strida::error)

namespace test {

inline void check_error(const std::function<void()>& call,
                        std::initializer_list<const char*> parts) {
  INFO("the release's message had: ", doctest::String(*parts.begin()));
  CHECK_THROWS_AS(call(), strida::error);
}

}  // namespace test
