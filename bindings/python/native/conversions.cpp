#include "conversions.hpp"

#include <cstdint>
#include <string>
#include <utility>

namespace strida::python {

using runtime::length;

namespace {

template <class Values, class Convert>
nb::tuple tuple_of(const Values& values, const Convert& convert) {
  auto items = nb::steal<nb::tuple>(PyTuple_New(values.size()));
  if (!items.is_valid()) throw nb::python_error();
  for (int i = 0; i < values.size(); ++i)
    PyTuple_SetItem(items.ptr(), i, convert(values[i]).release().ptr());
  return items;
}

/// Reads one option.
class option_reader {
 public:
  option_reader(const runtime::record& called, const runtime::option& rule, python_algebra& numbers)
      : called_(called), rule_(rule), numbers_(numbers) {}

  runtime::option_value operator()(nb::handle value) const {
    using form = runtime::option::form;
    if (rule_.kind == form::real) return real(value);
    if (rule_.kind == form::reals) return list(value, &option_reader::real);
    if (rule_.kind == form::integers) return list(value, &option_reader::integer);
    return integer(value);
  }

 private:
  [[noreturn]] void refuse(const char* expected, nb::handle got) const {
    runtime::fail(called_.name, rule_.name, expected, nb::repr(got).c_str());
  }

  length integer(nb::handle value) const {
    const std::optional<length> number = numbers_.to_length(value);
    if (!number) refuse("an integer of 64 bits", value);
    return *number;
  }

  double real(nb::handle value) const {
    double number = 0;
    // A traced tensor has no values yet, and no shape rule reads those of a list of reals.
    if (value.is_none() && numbers_.is_symbolic()) return number;
    if (!nb::try_cast(value, number)) refuse("a number", value);
    return number;
  }

  template <class Item>
  std::vector<Item> list(nb::handle values, Item (option_reader::*item)(nb::handle) const) const {
    const bool is_array = !PyList_Check(values.ptr()) && !PyTuple_Check(values.ptr());
    const nb::list listed(is_array ? values.attr("tolist")() : nb::borrow(values));
    std::vector<Item> items;
    items.reserve(listed.size());
    for (const nb::handle value : listed) items.push_back((this->*item)(value));
    return items;
  }

  const runtime::record& called_;
  const runtime::option& rule_;
  python_algebra& numbers_;
};

}  // namespace

std::optional<length> python_algebra::to_length(nb::handle number) {
  if (is_symbolic() && !PyLong_Check(number.ptr()))
    return number.is_none() ? unknown() : keep(nb::borrow(number));
  const long long value = PyLong_AsLongLong(number.ptr());
  if (value != -1 || PyErr_Occurred() == nullptr) return length{value};
  PyErr_Clear();
  return std::nullopt;
}

nb::object python_algebra::to_python(length value) {
  if (value.known()) return nb::int_(value.number());
  // Made only when it is used: a compiler refuses a new symbol that no result mentions.
  nb::object& symbol = symbols_[value.number()];
  if (!symbol.is_valid()) symbol = new_symbol_();
  return symbol;
}

nb::tuple python_algebra::to_python(const runtime::lengths& values) {
  return tuple_of(values, [&](length value) { return to_python(value); });
}

length python_algebra::keep(nb::object symbol) {
  symbols_.push_back(std::move(symbol));
  return {*this, std::ssize(symbols_) - 1};
}

length python_algebra::unknown() { return keep({}); }

length python_algebra::combine(operation kind, length a, length b) {
  if (!is_symbolic()) return unknown();
  const nb::object x = to_python(a);
  const nb::object y = to_python(b);
  if (kind == operation::add) return keep(x + y);
  if (kind == operation::subtract) return keep(x - y);
  // Python's `min` would ask a comparison for its truth, and so add a guard.
  if (kind == operation::minimum)
    return keep((x + y - (x - y).attr("__abs__")()).floor_div(nb::int_(2)));
  return keep(kind == operation::multiply ? x * y : x.floor_div(y));
}

length python_algebra::floor_scale(length a, double factor) {
  if (!is_symbolic()) return unknown();
  return keep((to_python(a) * nb::float_(factor)).attr("__floor__")());
}

bool python_algebra::surely_less(length a, length b) {
  if (!is_symbolic()) return false;
  // Not nanobind's operator<, which would ask the comparison for its truth.
  const auto less = nb::steal(PyObject_RichCompare(to_python(a).ptr(), to_python(b).ptr(), Py_LT));
  if (!less.is_valid()) throw nb::python_error();
  return nb::cast<bool>(surely_(less));
}

std::int64_t python_algebra::fix(length symbol) {
  if (!is_symbolic()) return algebra::fix(symbol);
  return nb::cast<std::int64_t>(nb::int_(to_python(symbol)));
}

runtime::element_type type_named(nb::handle name) {
  using family = runtime::element_type::family;
  const std::string spelling = nb::str(name).c_str();
  for (const family kind : {family::floating, family::brain_floating, family::signed_integer,
                            family::unsigned_integer, family::complex, family::boolean}) {
    for (const int bits : {8, 16, 32, 64, 128}) {
      const runtime::element_type type{kind, static_cast<std::uint8_t>(bits)};
      if (to_string(type) == spelling) return type;
    }
  }
  throw error("strida: no operator takes " + spelling);
}

runtime::array from_spec(runtime::element_type type, nb::handle spec, python_algebra& numbers) {
  const nb::list listed(spec);
  const std::size_t rank = listed.size() / 2;
  if (rank > max_rank) throw error("strida: no operator takes " + std::to_string(rank) + " axes");
  runtime::array result{.type = type, .shape = {}, .strides = {}};
  for (std::size_t axis = 0; axis < rank; ++axis) {
    result.shape.push_back(numbers.to_length(listed[axis]).value());
    result.strides.push_back(numbers.to_length(listed[rank + axis]).value());
  }
  return result;
}

std::vector<runtime::option_value> options_in(const runtime::record& called,
                                              const nb::tuple& arguments, python_algebra& numbers) {
  std::vector<runtime::option_value> values;
  values.reserve(called.options.size());
  for (const runtime::option& rule : called.options) {
    const nb::handle value = arguments[called.inputs.size() + values.size()];
    values.push_back(option_reader(called, rule, numbers)(value));
  }
  return values;
}

nb::tuple to_python(const runtime::axis_order& order) {
  return tuple_of(order, [](int axis) { return nb::int_(axis); });
}

}  // namespace strida::python
