#pragma once

// Arguments as C and ONNX give them: options by name and with no fixed type, and plain shapes.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "runtime/arguments.hpp"

namespace strida::runtime {

using loose_value = std::variant<std::vector<std::int64_t>, std::vector<double>, std::string>;

/// A choice is its name. Reals may be integers, or text with spaces between them, which is how a
/// graph keeps a double. Only an `optional` option, or a list of any length, may be left out.
option_value option_from(const record& called, const option& rule,
                         const std::optional<loose_value>& value);

/// Without `strides`, it is row-major.
array array_from(const record& called, const char* name, void* data, element_type type,
                 std::span<const std::int64_t> shape, const std::int64_t* strides = nullptr);

std::vector<std::int64_t> numbers_in(const lengths& known);

}  // namespace strida::runtime
