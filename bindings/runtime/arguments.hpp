#pragma once

#include <any>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "runtime/record.hpp"

namespace strida::runtime {

/// Throws "strida::<title>: <argument>: expected <expected>, got <got>".
[[noreturn]] void fail(std::string_view title, std::string_view argument, std::string_view expected,
                       std::string_view got);

/// "one of a, b, c", for a message.
std::string one_of(const std::vector<const char*>& names);

/// The arguments of one call, checked against the record's types, ranks, choices and counts.
class arguments {
 public:
  /// Both lists are in the record's order. `symbols` owns any lengths that are not known.
  arguments(const record& called, std::vector<std::optional<array>> inputs,
            std::vector<option_value> options, algebra& symbols);

  /// Room for a record's arguments, for a binding that keeps it from call to call.
  arguments(const record& called, algebra& symbols);

  /// Calls fill(inputs, options) to replace them all, and checks them. The lists keep their memory.
  template <class Fill>
  void refill(const Fill& fill) {
    fill(std::span(inputs_), std::span(options_));
    check();
  }

  const record& called() const { return called_; }

  int index_of_input(std::string_view name) const;
  bool has(std::string_view name) const { return inputs_[index_of_input(name)].has_value(); }
  const array& input(int index) const { return inputs_[index].value(); }
  const array& input(std::string_view name) const { return input(index_of_input(name)); }
  /// Other memory for an input, which is then dense.
  void replace_list(std::string_view name, void* data) {
    array& list = inputs_[index_of_input(name)].value();
    list.data = data;
    list.strides[0] = 1;
  }
  const lengths& shape(std::string_view name) const { return input(name).shape; }

  /// An integer that may be a symbol, and then as a number. A `computed` option that `describe`
  /// read as a number would no longer be dynamic.
  length integer(std::string_view name) const { return std::get<length>(option(name)); }
  std::int64_t number(std::string_view name) const { return integer(name).fixed(); }
  bool flag(std::string_view name) const { return number(name) != 0; }
  double real(std::string_view name) const { return std::get<double>(option(name)); }
  template <class Enum>
  Enum choice(std::string_view name) const {
    return static_cast<Enum>(number(name));
  }
  const char* name_of_choice(std::string_view name) const;
  const std::vector<length>& integers(std::string_view name) const {
    return std::get<std::vector<length>>(option(name));
  }
  const std::vector<double>& reals(std::string_view name) const {
    return std::get<std::vector<double>>(option(name));
  }

  /// A list whose count the record states, in the form that the operators' options take.
  template <int Count>
  dims<Count> sizes(std::string_view name) const {
    const std::vector<length>& list = integers(name);
    dims<Count> numbers;
    for (int i = 0; i < Count; ++i) numbers[i] = list.at(i).fixed();
    return numbers;
  }
  template <class Real, int Count>
  void copy_reals(std::string_view name, Real (&to)[Count]) const {
    const std::vector<double>& list = reals(name);
    for (int i = 0; i < Count; ++i) to[i] = static_cast<Real>(list.at(i));
  }

  /// Room for lists in the form that an operator takes them, if that needs memory of its own. It
  /// outlasts `refill`, so a warm call need not allocate. A record may use one type.
  template <class Lists>
  Lists& kept_lists() const {
    if (!kept_lists_.has_value()) kept_lists_.emplace<Lists>();
    return std::any_cast<Lists&>(kept_lists_);
  }

  /// For a shape rule: a new length that depends on the data, and has no bound that is known.
  length unknown_length() const { return symbols_.unknown(); }
  /// The same for one that is at most the product of `factors`, which lets C size a buffer.
  length unknown_length(std::initializer_list<length> factors) const {
    return symbols_.unknown_up_to(factors);
  }

  /// The name in messages.
  const char* title() const;
  [[noreturn]] void fail(std::string_view argument, std::string_view expected,
                         std::string_view got) const;

 private:
  const option_value& option(std::string_view name) const;
  void check() const;
  void check_choice(const runtime::option& rule, const option_value& value) const;
  void check_numbers(const runtime::option& rule, const option_value& value) const;
  void check_input(const runtime::input& rule, const std::optional<array>& value) const;

  const record& called_;
  std::vector<std::optional<array>> inputs_;
  std::vector<option_value> options_;
  algebra& symbols_;
  mutable std::any kept_lists_;
};

}  // namespace strida::runtime
