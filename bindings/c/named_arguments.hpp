#pragma once

// Sorts a call's named arguments into a record's inputs, options and outputs.

#include <algorithm>
#include <cstring>
#include <string_view>

#include "c/names.hpp"
#include "c/tensors.hpp"

namespace strida::runtime::c {

/// A name may come once in each.
enum class group { operand, output, length, map };

inline group group_of(const strida_argument& given) {
  if (given.kind == STRIDA_OUT || given.kind == STRIDA_NEW_OUT) return group::output;
  if (given.kind == STRIDA_MAP || given.kind == STRIDA_INVERSE_MAP) return group::map;
  return given.kind == STRIDA_LENGTH ? group::length : group::operand;
}

enum class direction { forward, backward };

class named_arguments {
 public:
  /// Checks that each has a value, and a name that the record has and no other argument.
  named_arguments(const record& called, direction pass, std::span<const strida_argument> given)
      : called_(called), pass_(pass), given_(given) {
    if (pass == direction::backward && called.passes.backward == nullptr)
      runtime::fail("backward", "name", "an operator that has gradients", called.name);
    for (const strida_argument& each : given) {
      const group own = group_of(each);
      if (each.name == nullptr && own != group::map) fail("arguments", "a name for each", "null");
      const char* const name = own == group::map ? "map" : each.name;
      if (each.value == nullptr && needs_pointer(each)) fail(name, "a value", "null");
      if (own != group::map) check_name(own, name);
      if (find(own, name) != &each) fail(name, "one argument of this name", "two");
    }
  }

  /// Null if there is none.
  const strida_argument* find(group wanted, const char* name) const {
    const auto found = std::ranges::find_if(given_, [&](const strida_argument& each) {
      return group_of(each) == wanted &&
             (wanted == group::map || std::strcmp(each.name, name) == 0);
    });
    return found == given_.end() ? nullptr : &*found;
  }

  bool asks_for_output() const {
    return std::ranges::any_of(given_, [](const strida_argument& each) {
      return group_of(each) == group::output || group_of(each) == group::length;
    });
  }

  /// The caller's own tensor of this name, or else its map's, or else null.
  const DLTensor* tensor(const char* name) const {
    if (const strida_argument* const own = find(group::operand, name)) {
      if (own->kind != STRIDA_TENSOR)
        fail(name, "STRIDA_TENSOR", "kind " + std::to_string(own->kind));
      return static_cast<const DLTensor*>(own->value);
    }
    const strida_argument* const map = find(group::map, "map");
    if (map == nullptr) return nullptr;
    return static_cast<const strida_map*>(map->value)
        ->find(map->kind == STRIDA_MAP ? name : opposite(name));
  }

  /// convert(name, tensor) gives each input's array.
  template <class Convert>
  void read_into(arguments& checked, const Convert& convert) const {
    checked.refill([&](std::span<std::optional<array>> inputs, std::span<option_value> options) {
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        const char* const name = called_.inputs[i].name;
        const DLTensor* const found = tensor(name);
        inputs[i] = found != nullptr ? std::optional(convert(name, *found)) : std::nullopt;
      }
      // An option that follows another is read once that one has been.
      for (const bool followers : {false, true}) {
        for (std::size_t i = 0; i < options.size(); ++i) {
          const option& rule = called_.options[i];
          if ((rule.follows != nullptr) == followers) read(rule, options, options[i]);
        }
      }
    });
  }

  /// Those that an argument of this group may have.
  std::vector<const char*> right_names(group wanted) const {
    std::vector<const char*> names;
    for_each_name(wanted, [&](const char* name) { names.push_back(name); });
    return names;
  }

 private:
  [[noreturn]] void fail(std::string_view argument, std::string_view expected,
                         std::string_view got) const {
    runtime::fail(called_.name, argument, expected, got);
  }

  static bool needs_pointer(const strida_argument& given) {
    if (given.kind == STRIDA_INTEGERS || given.kind == STRIDA_REALS) return given.count > 0;
    return given.kind != STRIDA_INTEGER && given.kind != STRIDA_REAL;
  }

  template <class Visit>
  void for_each_name(group wanted, const Visit& visit) const {
    if (wanted == group::operand) {
      for (const input& rule : called_.inputs) visit(rule.name);
      for (const option& rule : called_.options) visit(rule.name);
      if (pass_ == direction::backward) visit("d_out");
    } else if (pass_ == direction::forward) {
      for (const char* const name : called_.results) visit(name);
    } else {
      for (const input& rule : called_.inputs) {
        if (has_gradient(called_, rule)) visit(rule.name);
      }
    }
  }

  void check_name(group own, const char* name) const {
    bool is_right = false;
    for_each_name(own,
                  [&](const char* right) { is_right = is_right || std::strcmp(right, name) == 0; });
    if (is_right) return;
    const char* const output = pass_ == direction::forward ? "result" : "gradient";
    fail(own == group::operand ? "input or option" : output, one_of(right_names(own)), name);
  }

  /// The result of an inverse map that serves as this input.
  std::string_view opposite(std::string_view name) const {
    for (const auto& [one, other] : called_.opposites) {
      if (name == one || name == other) return name == one ? other : one;
    }
    return name;
  }

  template <class Number>
  void read_numbers(const option& rule, const strida_argument& given, option_value& to) const {
    if (given.kind == STRIDA_INTEGER || given.kind == STRIDA_REAL) {
      Number only{};
      std::memcpy(&only, reinterpret_cast<const char*>(&given) + c_number_offset, sizeof only);
      return read_option(called_, rule, std::span<const Number>(&only, 1), to);
    }
    if (given.count > 64) fail(rule.name, "at most 64 numbers", std::to_string(given.count));
    read_option(called_, rule, std::span(static_cast<const Number*>(given.value), given.count), to);
  }

  void read(const option& rule, std::span<const option_value> others, option_value& to) const {
    const strida_argument* const own = find(group::operand, rule.name);
    if (own == nullptr) {
      to = default_of(rule, others);
    } else if (own->kind == STRIDA_INTEGERS || own->kind == STRIDA_INTEGER) {
      read_numbers<std::int64_t>(rule, *own, to);
    } else if (own->kind == STRIDA_REALS || own->kind == STRIDA_REAL) {
      read_numbers<double>(rule, *own, to);
    } else if (own->kind == STRIDA_TEXT) {
      read_option(called_, rule, std::string_view(static_cast<const char*>(own->value)), to);
    } else {
      fail(rule.name, "numbers or text", "kind " + std::to_string(own->kind));
    }
  }

  const option_value& default_of(const option& rule, std::span<const option_value> others) const {
    if (rule.default_value) return *rule.default_value;
    if (rule.follows == nullptr) fail(rule.name, "a value", "none");
    const auto decider =
        std::ranges::find(called_.options, std::string_view(rule.follows), &option::name);
    const option_value& decided = others[decider - called_.options.begin()];
    if (rule.default_by_case.empty()) return decided;
    // A flag that is neither 0 nor 1 is yet to be refused.
    const auto number = static_cast<std::size_t>(std::get<length>(decided).number());
    const auto& found = rule.default_by_case[std::min(number, rule.default_by_case.size() - 1)];
    if (!found) fail(rule.name, std::string("a value, with this ") + rule.follows, "none");
    return *found;
  }

  const record& called_;
  direction pass_;
  std::span<const strida_argument> given_;
};

}  // namespace strida::runtime::c
