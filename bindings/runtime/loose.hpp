#pragma once

// Arguments as C and ONNX give them: options by name and with no fixed type, and plain shapes.

#include <cstdint>
#include <span>
#include <string_view>
#include <variant>

#include "runtime/arguments.hpp"

namespace strida::runtime {

/// It borrows the caller's numbers or text. A zero must follow the text.
using loose_value =
    std::variant<std::span<const std::int64_t>, std::span<const double>, std::string_view>;

/// Sets `to`, whose list keeps its memory. A choice is its name. Reals may be integers, or text
/// with spaces between them, which is how a graph keeps a double.
void read_option(const record& called, const option& rule, const loose_value& value,
                 option_value& to);

/// Sets an option that a stored graph lacks to zero, or to an empty list. Only an `optional`
/// option, or a list of any length, may be missing.
void read_absent_option(const record& called, const option& rule, option_value& to);

/// Without `strides`, it is row-major.
array array_from(const record& called, const char* name, void* data, element_type type,
                 std::span<const std::int64_t> shape, const std::int64_t* strides = nullptr);

per_axis<std::int64_t> numbers_in(const lengths& known);

}  // namespace strida::runtime
