// The extension lists the records as plain Python values, which strida/_records.py gives types. It
// binds no class for them, since the modules of several backends share one process.

#include <nanobind/stl/optional.h>

#include <exception>

#include "calls.hpp"
#include "cpu/shortcut.hpp"
#include "cpu/threads.hpp"
#include "executor_lease.hpp"

namespace strida::python {
namespace {

template <class Items, class Convert>
nb::tuple each_of(const Items& items, const Convert& convert) {
  nb::list converted;
  for (const auto& item : items) converted.append(convert(item));
  return nb::tuple(converted);
}

nb::tuple names(const std::vector<const char*>& spellings) {
  return each_of(spellings, [](const char* name) { return nb::str(name); });
}

nb::dict fields_of_input(const runtime::input& input) {
  constexpr const char* roles[] = {"constant", "linear", "nonlinear"};
  nb::dict fields;
  fields["name"] = input.name;
  fields["role"] = roles[static_cast<int>(input.role)];
  fields["stacks_along"] = input.stacks_along;
  fields["tangent"] = input.tangent != nullptr ? nb::object(nb::str(input.tangent)) : nb::none();
  fields["optional"] = input.optional;
  fields["names_images"] = input.names_images;
  fields["holds_result"] = input.holds_result;
  return fields;
}

nb::dict fields_of_option(const runtime::option& option) {
  constexpr const char* kinds[] = {"flag", "choice", "integer", "real", "integers", "reals"};
  nb::dict fields;
  fields["name"] = option.name;
  fields["kind"] = kinds[static_cast<int>(option.kind)];
  fields["choices"] = names(option.choices);
  fields["computed"] = option.computed;
  fields["optional"] = option.optional;
  fields["result_order"] = each_of(option.result_order, [](int axis) { return axis; });
  return fields;
}

template <class Pass>
nb::object bound(const runtime::record& called, Pass pass) {
  return nb::cpp_function(
      [&called, pass](const nb::tuple& arrays, nb::handle place, const nb::tuple& arguments) {
        return pass(called, framework(arrays), place, arguments);
      });
}

nb::dict fields_of_record(const runtime::record& called) {
  nb::dict fields;
  fields["name"] = called.name;
  fields["inputs"] = each_of(called.inputs, fields_of_input);
  fields["options"] = each_of(called.options, fields_of_option);
  fields["results"] = names(called.results);
  fields["stacks_along"] = called.stacks_along;
  fields["is_linear"] = called.is_linear();
  fields["forward"] = bound(called, forward);
  fields["backward"] = called.passes.backward != nullptr ? bound(called, backward) : nb::none();
  fields["describe"] = nb::cpp_function(
      [&called](nb::handle new_symbol, nb::handle surely, const nb::tuple& arguments) {
        python_algebra symbols(new_symbol, surely);
        return describe(called, symbols, arguments);
      });
  return fields;
}

void define_module(nb::module_& scope) {
  // Python keeps the records' functions until it exits.
  nb::set_leak_warnings(false);
  nb::register_exception_translator([](const std::exception_ptr& failure, void*) {
    try {
      std::rethrow_exception(failure);
    } catch (const error& refusal) {
      PyErr_SetString(PyExc_ValueError, refusal.what());
    }
  });
  scope.def("records", [] { return each_of(runtime::records(), fields_of_record); });
  scope.def("describe_gradient", [](nb::handle new_symbol, nb::handle surely, nb::handle input) {
    python_algebra symbols(new_symbol, surely);
    return describe_gradient(symbols, input);
  });
  scope.def("can_exchange", framework::can_exchange, nb::arg().none());
  scope.def("release_workspace", executor_lease::release_idle);
#if !defined(__CUDACC__) && !defined(__HIP__)
  define_shortcut(scope);
  define_threads(scope);
#endif
}

}  // namespace
}  // namespace strida::python

// The extra step expands the module's name before nanobind pastes it.
#define STRIDA_DEFINE_MODULE(name) NB_MODULE(name, scope)

STRIDA_DEFINE_MODULE(STRIDA_MODULE) { strida::python::define_module(scope); }
