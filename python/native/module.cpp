#include <exception>

#include "binding.hpp"

// The extra step expands the module's name before nanobind pastes it.
#define STRIDA_DEFINE_MODULE(name) NB_MODULE(name, scope)

STRIDA_DEFINE_MODULE(STRIDA_MODULE) {
  nanobind::register_exception_translator([](const std::exception_ptr& failure, void*) {
    try {
      std::rethrow_exception(failure);
    } catch (const strida::error& error) {
      PyErr_SetString(PyExc_ValueError, error.what());
    }
  });
  for (const auto define_all : binding::registration::all()) define_all(scope);
}
