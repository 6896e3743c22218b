#include "runtime/record.hpp"

#include <algorithm>

#include "runtime/arguments.hpp"

namespace strida::runtime {
namespace {

std::vector<record>& table() {
  static std::vector<record> registered;
  return registered;
}

}  // namespace

bool record::is_linear() const {
  return inputs.front().role == dependence::linear &&
         std::all_of(inputs.begin() + 1, inputs.end(),
                     [](const input& other) { return other.role == dependence::constant; });
}

length rows_of_first_input(const arguments& given) { return given.input(0).shape[0]; }
length number_of_outputs(const arguments& given) {
  return given.input("inputs_begin").shape[0] - 1;
}

record tangent_of(record primal, const char* direction, const char* next,
                  decltype(record::forward) forward, decltype(record::backward) backward) {
  for (input& each : primal.inputs) each.types = real_types;
  input& moved = *std::find_if(primal.inputs.begin(), primal.inputs.end(),
                               [](const input& each) { return each.tangent != nullptr; });
  primal.name = std::exchange(moved.tangent, next);
  primal.inputs.push_back(
      {direction, moved.types, moved.ranks, dependence::linear, moved.stacks_along});
  primal.forward = forward;
  primal.backward = backward;
  return primal;
}

const std::vector<record>& records() { return table(); }

registration::registration(record entry) { table().push_back(std::move(entry)); }

}  // namespace strida::runtime
