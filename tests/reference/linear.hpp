#pragma once

// An operator that is linear in its data is written as the list of its terms, which gives both
// passes.

#include <functional>

#include "array.hpp"

namespace reference {

/// term(output element, input element, weight)
using term_visitor = std::function<void(double&, const double&, double)>;

/// Runs terms(out, in, visit) forward and backward.
inline unary_result linear(
    const array& input, const array& d_out,
    const std::function<void(array&, const array&, const term_visitor&)>& terms) {
  unary_result result{array(d_out.shape), array(input.shape)};
  terms(result.out, input, [&](double& out, const double& in, double weight) {
    out += weight * in;
    result.d_input.values[&in - input.values.data()] +=
        weight * d_out.values[&out - result.out.values.data()];
  });
  return result;
}

}  // namespace reference
