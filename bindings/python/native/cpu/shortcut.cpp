// The steps of a plain eager call of PyTorch's. Written in Python, they took as long as the kernels
// and autograd together. PyTorch is reached only through Python objects.

#include "python/native/cpu/shortcut.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "python/native/calls.hpp"
#include "runtime/caller.hpp"

namespace strida::python {
namespace {

/// Made once, and never freed, since it outlives the interpreter.
struct attribute_names {
  nb::handle around = PyUnicode_InternFromString("around");
  nb::handle data_ptr = PyUnicode_InternFromString("data_ptr");
  nb::handle is_cpu = PyUnicode_InternFromString("is_cpu");
  nb::handle is_neg = PyUnicode_InternFromString("is_neg");
  nb::handle needs_input_grad = PyUnicode_InternFromString("needs_input_grad");
  nb::handle numel = PyUnicode_InternFromString("numel");
  nb::handle requires_grad = PyUnicode_InternFromString("requires_grad");
  nb::handle saved_tensors = PyUnicode_InternFromString("saved_tensors");
  nb::handle to_save = PyUnicode_InternFromString("to_save");
};

const attribute_names& attribute() {
  static const attribute_names interned;
  return interned;
}

bool is_true(const nb::object& value) { return PyObject_IsTrue(value.ptr()) == 1; }

nb::tuple part(const nb::tuple& whole, std::size_t begin, std::size_t end) {
  return nb::steal<nb::tuple>(PyTuple_GetSlice(whole.ptr(), begin, end));
}

nb::tuple joined(const nb::object& first, const nb::object& second) {
  return nb::borrow<nb::tuple>(first + second);
}

bool is_on_cpu(nb::handle tensor) { return is_true(tensor.attr(attribute().is_cpu)); }

/// An empty tensor has no address, as one without values has none, and counts only if it
/// `may_be_empty`.
bool is_plain(const nb::tuple& plain_types, nb::handle tensor, bool may_be_empty = false) {
  const auto is_its_type = [&](nb::handle type) { return tensor.type().is(type); };
  if (std::none_of(plain_types.begin(), plain_types.end(), is_its_type)) return false;
  const auto address =
      nb::steal(PyObject_CallMethodObjArgs(tensor.ptr(), attribute().data_ptr.ptr(), nullptr));
  if (!address.is_valid()) {
    PyErr_Clear();  // Sparse and batched tensors have no storage.
    return false;
  }
  if (is_true(address)) return !is_true(tensor.attr(attribute().is_neg)());
  return may_be_empty && is_on_cpu(tensor) && !is_true(tensor.attr(attribute().numel)());
}

const runtime::record& record_named(const nb::str& wanted) {
  if (const runtime::record* const found = runtime::find_record(wanted.c_str())) return *found;
  throw nb::key_error(wanted.c_str());
}

class shortcut {
 public:
  shortcut(const nb::str& record, const nb::kwargs& hooks)
      : called_(record_named(record)),
        count_(called_.inputs.size()),
        plain_types_(hooks["plain_types"]),
        on_cpu_(hooks["on_cpu"]),
        cpu_arrays_(on_cpu_),
        get_num_threads_(hooks["get_num_threads"]),
        is_grad_enabled_(hooks["is_grad_enabled"]),
        is_watched_(hooks["is_watched"]),
        spec_of_(hooks["spec_of"]),
        still_wanted_(hooks["still_wanted"]),
        on_gpu_(hooks["on_gpu"]),
        by_dispatcher_(hooks["by_dispatcher"]) {}

  /// None if the call needs the dispatcher. `apply` is None if autograd never records the call.
  nb::object call(nb::handle apply, nb::tuple arguments) const {
    bool requires_grad = false;
    for (std::size_t i = 0; i < count_; ++i) {
      const nb::handle tensor = arguments[i];
      if (tensor.is_none() && called_.inputs[i].optional) continue;
      // On the CPU, the `order` of every kernel map is empty.
      const bool may_be_empty = i > 0 && called_.inputs[i].role == runtime::dependence::constant;
      if (!is_plain(plain_types_, tensor, may_be_empty)) return nb::none();
      requires_grad = requires_grad || is_true(tensor.attr(attribute().requires_grad));
    }
    for (std::size_t at = count_; at < count_ + called_.options.size(); ++at) {
      const runtime::option& rule = called_.options[at - count_];
      if (!rule.computed) continue;
      const nb::handle value = arguments[at];
      if (PyList_CheckExact(value.ptr()) || PyLong_CheckExact(value.ptr()) ||
          PyFloat_CheckExact(value.ptr()))
        continue;
      if (!is_plain(plain_types_, value)) return nb::none();
      // Read now, since the tensor may have changed by the backward pass.
      using enum runtime::option::form;
      const char* const read = rule.kind == integers || rule.kind == reals ? "tolist" : "item";
      arguments = joined(joined(part(arguments, 0, at), nb::make_tuple(value.attr(read)())),
                         part(arguments, at + 1, arguments.size()));
    }
    if (!requires_grad || apply.is_none() || !is_true(is_grad_enabled_())) return run(arguments);
    return apply(*part(arguments, 0, count_), arguments);
  }

  /// The autograd function's `forward`. It is given the inputs, and then all the arguments.
  nb::object forward(nb::handle ctx, const nb::args& given) const {
    const auto arguments = nb::borrow<nb::tuple>(given[count_]);
    const bool is_linear = called_.is_linear();
    ctx.attr(attribute().to_save) = part(arguments, is_linear ? 1 : 0, count_);
    ctx.attr(attribute().around) =
        nb::make_tuple(is_linear ? nb::make_tuple(spec_of_(arguments[0])) : nb::tuple(),
                       part(arguments, count_, arguments.size()));
    return run(arguments);
  }

  nb::object backward(nb::handle ctx, nb::handle d_out) const {
    if (called_.passes.backward == nullptr || is_true(is_grad_enabled_()) ||
        is_true(is_watched_()) || !is_plain(plain_types_, d_out))
      return by_dispatcher_(ctx, d_out);
    const nb::tuple around(ctx.attr(attribute().around));
    const nb::tuple arguments =
        joined(joined(joined(around[0], ctx.attr(attribute().saved_tensors)), around[1]),
               nb::make_tuple(d_out, wanted_by(ctx, d_out)));
    nb::list gradients(is_on_cpu(d_out)
                           ? python::backward(called_, cpu_arrays_, get_num_threads_(), arguments)
                           : on_gpu_("backward", d_out, arguments));
    gradients.append(nb::none());
    return nb::tuple(gradients);
  }

 private:
  nb::object run(const nb::tuple& arguments) const {
    if (!is_on_cpu(arguments[0])) return on_gpu_("forward", arguments[0], arguments);
    return python::forward(called_, cpu_arrays_, get_num_threads_(), arguments);
  }

  nb::object wanted_by(nb::handle ctx, nb::handle d_out) const {
    // Asking the engine may take as long as a backward pass over this many elements.
    constexpr std::int64_t worth_asking = 1 << 14;
    const nb::tuple needed(ctx.attr(attribute().needs_input_grad));
    runtime::input_set wanted;
    for (std::size_t i = 0; i < count_; ++i)
      wanted[i] = called_.inputs[i].role != runtime::dependence::constant && is_true(needed[i]);
    const bool asks = wanted.count() > 1 &&
                      nb::cast<std::int64_t>(d_out.attr(attribute().numel)()) >= worth_asking;
    return asks ? still_wanted_(ctx) : nb::int_(wanted.to_ulong());
  }

  const runtime::record& called_;
  std::size_t count_;
  nb::tuple plain_types_;
  nb::tuple on_cpu_;
  framework cpu_arrays_;
  nb::object get_num_threads_;
  nb::object is_grad_enabled_;
  nb::object is_watched_;
  nb::object spec_of_;
  nb::object still_wanted_;
  nb::object on_gpu_;
  nb::object by_dispatcher_;
};

}  // namespace

void define_shortcut(nb::module_& scope) {
  scope.def("is_plain", is_plain, nb::arg(), nb::arg().none(), nb::arg("may_be_empty") = false);
  nb::class_<shortcut>(scope, "Shortcut")
      .def(nb::init<const nb::str&, const nb::kwargs&>())
      .def("call", &shortcut::call, nb::arg().none(), nb::arg())
      .def("forward", &shortcut::forward)
      .def("backward", &shortcut::backward);
}

}  // namespace strida::python
