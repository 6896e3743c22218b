#pragma once

// Finds what a caller names, or else tells it the names that are right.

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <vector>

#include "runtime/arguments.hpp"

namespace strida::runtime::c {

/// In alphabetical order.
inline const std::vector<const char*>& operator_names() {
  static const std::vector<const char*> sorted = [] {
    std::vector<const char*> names;
    for (const record& each : records()) names.push_back(each.name);
    std::ranges::sort(names, {}, [](const char* name) { return std::string_view(name); });
    return names;
  }();
  return sorted;
}

/// The operator's place in `records()`.
inline std::size_t index_of_record(const char* function, std::string_view name) {
  const record* const found = find_record(name);
  if (found == nullptr) fail(function, "name", one_of(operator_names()), name);
  return static_cast<std::size_t>(found - records().data());
}

inline int index_of_result(const record& called, std::string_view name) {
  const auto found = std::find(called.results.begin(), called.results.end(), name);
  if (found == called.results.end()) fail(called.name, "result", one_of(called.results), name);
  return static_cast<int>(found - called.results.begin());
}

inline bool has_gradient(const record& called, const input& rule) {
  return called.passes.backward != nullptr && rule.role != dependence::constant;
}

}  // namespace strida::runtime::c
