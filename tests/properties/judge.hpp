#pragma once

#include "cases/case.hpp"

namespace test::cases {

enum class verdict {
  equal,    ///< to the reference
  refused,  ///< with a strida::error, and nothing written
  safe,     ///< it has no reference, and kept to its arrays
};

/// Runs a problem. Fails the test unless it gets the verdict that it should.
verdict judge(executor& ex, const problem& posed, draw& drawn);

/// The same for a small problem of any intent.
verdict judge(executor& ex, const generator& of, random& rng);

/// Fails the test unless the two hold the same numbers, with the same signs and NaN.
void check_identical(const arrays& got, const arrays& expected);

}  // namespace test::cases
