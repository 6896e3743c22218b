#include "runtime/passes.hpp"

#include <string>

namespace strida::runtime {

void check_form(const arguments& given, std::string_view name, const array& untyped,
                element_type type, int rank) {
  if (untyped.rank() != rank)
    given.fail(name, std::to_string(rank) + " axes", to_string(untyped.shape));
  if (untyped.type != type) given.fail(name, to_string(type), to_string(untyped.type));
}

array forward_pass::allocate(int result, const std::int64_t* shape, int rank) {
  bool agrees = result < results_.size() && results_[result].shape.size() == rank;
  for (int axis = 0; agrees && axis < rank; ++axis) {
    length& extent = results_[result].shape[axis];
    agrees = !extent.known() || extent.number() == shape[axis];
    extent = shape[axis];
  }
  // A compiler trusts the rule, and would read a result of another shape wrongly.
  if (!agrees)
    throw std::logic_error(std::string("strida: the shape rule is wrong: ") + given_.called().name);
  return binding_.allocate(result, results_[result]);
}

void run_forward(const arguments& given, caller& binding) {
  forward_pass pass(given, binding);
  given.called().passes.forward(given, pass);
}

void run_backward(const arguments& given, const array& d_out, input_set wanted, caller& binding) {
  const record& called = given.called();
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const bool has_one = called.passes.backward != nullptr && i < called.inputs.size() &&
                         called.inputs[i].role != dependence::constant;
    if (wanted[i] && !has_one)
      given.fail("gradients", "those of inputs that have one", "input " + std::to_string(i));
  }
  if (wanted.none()) return;
  called.describe(given);  // The record's passes rely on the rule's checks.
  backward_pass pass(given, d_out, wanted, binding);
  called.passes.backward(given, pass);
}

}  // namespace strida::runtime
