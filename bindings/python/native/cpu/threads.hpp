#pragma once

// The threads that Python's calls run on. A wheel has its own OpenMP runtime, or none, beside the
// one in PyTorch's wheel. Two teams that wait by spinning would take the cores from each other, so
// from the moment that strida.torch is imported, every call runs on PyTorch's team.

#include <nanobind/nanobind.h>

#include <functional>

namespace strida::python {

/// As many as OpenMP would use, or without it, as the machine has.
int default_threads();

/// A `cpu::parallel_for`, whose `body` must not throw.
void on_threads(int count, const std::function<void(int)>& body);

/// Defines `borrow_threads`, which takes the addresses of PyTorch's entry points.
void define_threads(nanobind::module_& scope);

}  // namespace strida::python
