#include "runtime/record.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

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
  return given.called().describe(given)[0].shape[0];
}

record tangent_of(record primal, const char* direction, const char* next, pass_pair passes) {
  for (input& each : primal.inputs) each.types = data_types;
  const auto moved = std::find_if(primal.inputs.begin(), primal.inputs.end(),
                                  [](const input& each) { return each.tangent != nullptr; });
  if (moved == primal.inputs.end())
    throw std::logic_error(std::string("strida: the record ") + primal.name + " names no tangent");
  primal.name = std::exchange(moved->tangent, next);
  primal.inputs.push_back(
      {direction, data_types, moved->ranks, dependence::linear, moved->stacks_along});
  primal.refuses_gradients = passes.backward == nullptr;
  primal.passes = std::move(passes);
  return primal;
}

registration::registration(record entry) {
  for (input& each : entry.inputs) {
    if (each.types.empty()) each.types = entry.passes.types;
  }
  table().push_back(std::move(entry));
}

const std::vector<record>& records() {
  static const std::vector<record>& checked = (check_records(table()), table());
  return checked;
}

const record* find_record(std::string_view name) {
  for (const record& each : records()) {
    if (name == each.name) return &each;
  }
  return nullptr;
}

}  // namespace strida::runtime
