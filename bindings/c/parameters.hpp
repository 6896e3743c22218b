#pragma once

// The records, as strida_operator_parameters shows them.

#include <strida/c.h>

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "c/names.hpp"

namespace strida::runtime::c {

/// One operator's parameters. They point into this and into the record.
class parameter_list {
 public:
  explicit parameter_list(const record& called) {
    for (const input& rule : called.inputs) {
      strida_parameter& added = add(rule.name, STRIDA_FORM_INPUT);
      added.required = !rule.optional;
      added.has_gradient = has_gradient(called, rule);
    }
    for (const option& rule : called.options) add_option(rule);
    for (const char* const name : called.results) add(name, STRIDA_FORM_RESULT);
  }
  parameter_list(const parameter_list&) = delete;

  std::span<const strida_parameter> all() const { return parameters_; }

 private:
  struct held_default {
    strida_argument argument;
    std::vector<std::int64_t> integers;
  };

  strida_parameter& add(const char* name, strida_form form) {
    strida_parameter& added = parameters_.emplace_back();
    added.name = name;
    added.form = form;
    return added;
  }

  void add_option(const option& rule) {
    // In the order of `option::form`.
    constexpr strida_form forms[] = {STRIDA_FORM_FLAG, STRIDA_FORM_CHOICE,   STRIDA_FORM_INTEGER,
                                     STRIDA_FORM_REAL, STRIDA_FORM_INTEGERS, STRIDA_FORM_REALS};
    strida_parameter& added = add(rule.name, forms[static_cast<int>(rule.kind)]);
    added.required = !rule.default_value && rule.follows == nullptr;
    added.count = rule.choices.empty() ? static_cast<std::size_t>(rule.count) : rule.choices.size();
    added.choices = rule.choices.empty() ? nullptr : rule.choices.data();
    added.default_follows = rule.follows;
    if (!rule.default_value) return;
    held_default& held = defaults_.emplace_back();
    held.argument = as_argument(rule, *rule.default_value, held.integers);
    added.default_value = &held.argument;
  }

  static strida_argument as_argument(const option& rule, const option_value& value,
                                     std::vector<std::int64_t>& integers) {
    if (const auto* real = std::get_if<double>(&value)) return strida_arg_reals(rule.name, real, 1);
    if (const auto* reals = std::get_if<std::vector<double>>(&value))
      return strida_arg_reals(rule.name, reals->data(), reals->size());
    if (const auto* one = std::get_if<length>(&value)) {
      if (!rule.choices.empty()) return strida_arg_choice(rule.name, rule.choices[one->number()]);
      integers.push_back(one->number());
    } else {
      for (const length each : std::get<std::vector<length>>(value))
        integers.push_back(each.number());
    }
    return strida_arg_integers(rule.name, integers.data(), integers.size());
  }

  std::vector<strida_parameter> parameters_;
  std::deque<held_default> defaults_;  // which stay where they are as it grows
};

inline std::span<const strida_parameter> parameters_of(std::string_view name) {
  static const std::deque<parameter_list> lists(records().begin(), records().end());
  return lists[index_of_record("operator_parameters", name)].all();
}

}  // namespace strida::runtime::c
