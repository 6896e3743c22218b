#include "runtime/record.hpp"

#include <algorithm>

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

const std::vector<record>& records() { return table(); }

registration::registration(record entry) { table().push_back(std::move(entry)); }

}  // namespace strida::runtime
