#pragma once

// A record's three functions, on Python's values. `arguments` holds the inputs and then the
// options.

#include "framework.hpp"

namespace strida::python {

/// The result, or a list of them if there are several.
nb::object forward(const runtime::record& called, const framework& arrays, nb::handle place,
                   const nb::tuple& arguments);

/// A list with a gradient or None for each input. After the options come `d_out` and the inputs
/// whose gradients are wanted, as bits. A linear operator takes the spec of its first input.
nb::object backward(const runtime::record& called, const framework& arrays, nb::handle place,
                    const nb::tuple& arguments);

/// (type, shape, order) for each result. Each input is (type, spec), or None. A spec is a
/// shape followed by its strides.
nb::list describe(const runtime::record& called, python_algebra& symbols,
                  const nb::tuple& arguments);

/// The (type, shape, order) of an input's gradient.
nb::tuple describe_gradient(python_algebra& symbols, nb::handle input);

}  // namespace strida::python
