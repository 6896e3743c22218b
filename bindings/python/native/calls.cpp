#include "calls.hpp"

#include <optional>
#include <utility>
#include <vector>

#include "executor_lease.hpp"

namespace strida::python {
namespace {

class python_caller final : public runtime::caller {
 public:
  python_caller(const runtime::record& called, const framework& arrays, nb::handle place,
                nb::handle model, runtime::element_type model_type, std::size_t slots)
      : called_(called), arrays_(arrays), model_(model), model_type_(model_type), lease_(place) {
    for (std::size_t i = 0; i < slots; ++i) made_.append(nb::none());
  }

  runtime::array allocate(int index, const runtime::tensor_spec& wanted) override {
    unlocked_.reset();
    const nb::object made = arrays_.allocate(model_, model_type_, wanted);
    made_[index] = made;
    return arrays_.borrow(called_, "out", made);
  }

  runtime::executor& start() override {
    if (!unlocked_) unlocked_.emplace();
    return lease_.get();
  }

  nb::list finish() {
    unlocked_.reset();
    lease_.end_well();
    return std::move(made_);
  }

 private:
  const runtime::record& called_;
  const framework& arrays_;
  nb::handle model_;
  runtime::element_type model_type_;
  executor_lease lease_;
  nb::list made_;
  std::optional<nb::gil_scoped_release> unlocked_;  // last, so that the others end under the GIL
};

/// read(index, value) gives each input that is not None.
template <class Read>
runtime::arguments checked(const runtime::record& called, const nb::tuple& arguments,
                           python_algebra& numbers, const Read& read) {
  std::vector<std::optional<runtime::array>> inputs(called.inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const nb::handle value = arguments[i];
    if (!value.is_none()) inputs[i] = read(i, value);
  }
  return {called, std::move(inputs), options_in(called, arguments, numbers), numbers};
}

void check_count(const runtime::record& called, const nb::tuple& arguments, std::size_t extra) {
  const std::size_t count = called.inputs.size() + called.options.size() + extra;
  if (arguments.size() != count)
    runtime::fail(called.name, "arguments", std::to_string(count),
                  std::to_string(arguments.size()));
}

runtime::array traced(nb::handle input, python_algebra& symbols) {
  return from_spec(type_named(input[0]), input[1], symbols);
}

nb::tuple spelled_out(const runtime::tensor_spec& wanted, python_algebra& symbols) {
  return nb::make_tuple(to_string(wanted.type).c_str(), symbols.to_python(wanted.shape),
                        to_python(wanted.order));
}

}  // namespace

nb::object forward(const runtime::record& called, const framework& arrays, nb::handle place,
                   const nb::tuple& arguments) {
  check_count(called, arguments, 0);
  python_algebra numbers;
  const auto given = checked(called, arguments, numbers, [&](std::size_t i, nb::handle value) {
    return arrays.borrow(called, called.inputs[i].name, value);
  });
  python_caller caller(called, arrays, place, arguments[0], given.input(0).type,
                       called.results.size());
  run_forward(given, caller);
  const nb::list results = caller.finish();
  return results.size() == 1 ? nb::object(results[0]) : nb::object(results);
}

nb::object backward(const runtime::record& called, const framework& arrays, nb::handle place,
                    const nb::tuple& arguments) {
  check_count(called, arguments, 2);
  const nb::handle upstream = arguments[arguments.size() - 2];
  const auto wanted = nb::cast<std::uint32_t>(arguments[arguments.size() - 1]);
  const runtime::array d_out = arrays.borrow(called, "d_out", upstream);
  python_algebra numbers;
  const auto given = checked(called, arguments, numbers, [&](std::size_t i, nb::handle value) {
    if (i == 0 && called.is_linear()) return from_spec(d_out.type, value, numbers);
    return arrays.borrow(called, called.inputs[i].name, value);
  });
  python_caller caller(called, arrays, place, upstream, d_out.type, called.inputs.size());
  run_backward(given, d_out, wanted, caller);
  return caller.finish();
}

nb::list describe(const runtime::record& called, python_algebra& symbols,
                  const nb::tuple& arguments) {
  check_count(called, arguments, 0);
  const auto given = checked(called, arguments, symbols,
                             [&](std::size_t, nb::handle value) { return traced(value, symbols); });
  nb::list results;
  for (const runtime::tensor_spec& wanted : called.describe(given))
    results.append(spelled_out(wanted, symbols));
  return results;
}

nb::tuple describe_gradient(python_algebra& symbols, nb::handle input) {
  return spelled_out(like(traced(input, symbols)), symbols);
}

}  // namespace strida::python
