#pragma once

// The contract of a record, which is all that a binding knows of an operator. Each file in
// operators/ registers its own. A field is optional unless its comment says "Required", and
// `check_records` refuses a record that breaks a "must".

#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "runtime/array.hpp"

namespace strida::runtime {

class arguments;
class forward_pass;
class backward_pass;

/// How an operator's result depends on one input, with the others held still.
enum class dependence {
  constant,   ///< it has no derivative: indices, maps and rois
  linear,     ///< so the operator is its own derivative
  nonlinear,  ///< so forward mode and second derivatives need a `tangent`
};

/// Independent problems may be laid end to end along this axis of the result, and along the same of
/// each input that has one. The other inputs are then shared. A negative axis counts from the end.
using stacking_axis = std::optional<int>;

/// As an input's `types`, stands for those that the record's passes are compiled `over`.
inline constexpr type_list<> data_types;

/// An array that a record takes. A call has at most `max_inputs`, and at least one.
struct input {
  /// Required. It must differ from the names of the other inputs and of the options.
  const char* name;
  /// Required. A call with any other type is refused.
  std::vector<element_type> types;
  /// Required. A call with any other number of axes is refused.
  std::vector<int> ranks;
  dependence role = dependence::constant;
  stacking_axis stacks_along = {};
  /// The name of the record that gives the derivative along a direction. That one must take the
  /// same inputs, then the direction, and then the same options; `tangent_of` makes it.
  const char* tangent = nullptr;
  /// Whether a call may leave it out. The first input must not be optional.
  bool optional = false;
  /// Whether each row begins with the number of an image of the first input, as a roi does.
  bool names_images = false;
  /// Whether it holds the result, which another record has found already, so that the forward pass
  /// need only copy it. A derivative leaves it out, so it must be optional and `constant`.
  bool holds_result = false;
};

inline constexpr int max_inputs = 32;

/// Flags, choices and integers are all lengths.
using option_value = std::variant<length, double, std::vector<length>, std::vector<double>>;

/// A number, a list or a choice that a record takes. The functions below make each kind.
struct option {
  enum class form { flag, choice, integer, real, integers, reals };

  /// Required. It must differ from the names of the inputs and of the other options.
  const char* name;
  /// Required.
  form kind;
  /// Required of a choice, and of nothing else: its names, in the order of their numbers.
  std::vector<const char*> choices = {};
  /// Integers below this are refused.
  std::int64_t least = std::numeric_limits<std::int64_t>::min();
  /// How many numbers a list has, or 0 for any.
  int count = 0;
  /// Whether a framework may hold this number or list in an array, as a graph that computes it
  /// does.
  bool computed = false;
  /// Stored graphs lack an option that is newer than they are. It is then zero, or empty. Every
  /// option after it must be optional too, and it must have a default.
  bool optional = false;
  /// For a flag that lays the result out in another order: its axes, from the outermost in memory.
  /// A framework that has no strides gets the result transposed so.
  axis_order result_order = {};
  /// Its value in a call from C that leaves it out. A graph never takes this. It must be a value of
  /// the option's kind.
  std::optional<option_value> default_value = {};
  /// In place of that, the option that decides the default, which must not follow another itself.
  const char* follows = nullptr;
  /// If it follows a flag or a choice, it must have an entry here for each of that one's values,
  /// which is empty where there is no default. Otherwise it takes the value of the one it follows.
  std::vector<std::optional<option_value>> default_by_case = {};
};

inline option flag_option(const char* name) { return {name, option::form::flag}; }

inline option choice_option(const char* name, std::vector<const char*> choices) {
  return {name, option::form::choice, std::move(choices)};
}

inline option integer_option(const char* name) { return {name, option::form::integer}; }

inline option count_option(const char* name, std::int64_t least = 0) {
  return {.name = name, .kind = option::form::integer, .least = least};
}

inline option real_option(const char* name) { return {name, option::form::real}; }

/// `count` integers, or any number of them for 0.
inline option list_option(const char* name, int count, std::int64_t least = 0) {
  return {.name = name, .kind = option::form::integers, .least = least, .count = count};
}

/// An integer for the height, and one for the width.
inline option pair_option(const char* name, std::int64_t least) {
  return list_option(name, 2, least);
}

/// `count` real numbers, or any number of them for 0.
inline option reals_option(const char* name, int count) {
  return {.name = name, .kind = option::form::reals, .count = count};
}

inline option computed(option fixed) {
  fixed.computed = true;
  return fixed;
}

inline option optional(option required) {
  required.optional = true;
  return required;
}

/// A member of a C++ options struct, as an option holds it.
inline option_value to_option_value(double number) { return number; }
inline option_value to_option_value(const std::vector<double>& list) { return list; }

template <class Whole>
  requires std::is_integral_v<Whole> || std::is_enum_v<Whole>
option_value to_option_value(Whole number) {
  return length(static_cast<std::int64_t>(number));
}

template <int Axes>
option_value to_option_value(const dims<Axes>& sizes) {
  return std::vector<length>(sizes.data(), sizes.data() + Axes);
}

template <int Count>
option_value to_option_value(const float (&list)[Count]) {
  return std::vector<double>(list, list + Count);
}

/// Take `value` from the operator's C++ options, so that each default is written once.
template <class Member>
option with_default(option rule, const Member& value) {
  rule.default_value = to_option_value(value);
  return rule;
}

/// For an option whose default differs with the flag or the choice `decider`.
inline option with_defaults_by(const char* decider, option rule,
                               std::vector<std::optional<option_value>> by_case) {
  rule.follows = decider;
  rule.default_by_case = std::move(by_case);
  return rule;
}

/// For a stride, whose default of 0 in C++ stands for the option "kernel".
template <int Axes>
option with_default_stride(option rule, const dims<Axes>& value) {
  if (value != dims<Axes>{}) return with_default(std::move(rule), value);
  return with_defaults_by("kernel", std::move(rule), {});
}

/// A flag or a choice that picks among C++ functions, and so is in no options struct. By default it
/// is off, or the first.
inline option selector(option rule) { return with_default(std::move(rule), 0); }

/// A list that is empty by default, which leaves its numbers to the operator.
inline option empty_by_default(option list) {
  list.default_value = list.kind == option::form::reals ? option_value(std::vector<double>{})
                                                        : option_value(std::vector<length>{});
  return list;
}

inline input optional_input(const char* name, element_type type, int rank) {
  return {.name = name, .types = {type}, .ranks = {rank}, .optional = true};
}

/// What a record computes. `over`, in passes.hpp, makes all three fields from one function.
struct pass_pair {
  /// Required. It stores each result.
  void (*forward)(const arguments& given, forward_pass& pass) = nullptr;
  /// It gives the gradients of one result. A record must have it if any input is not `constant`,
  /// unless it `refuses_gradients`, and must lack it otherwise.
  void (*backward)(const arguments& given, backward_pass& pass) = nullptr;
  /// The types that they are compiled for. If there are any, the first input must have no other.
  std::vector<element_type> types = {};
};

/// Part of a map among a record's inputs.
struct listing {
  /// The input with the offsets of its lists, or null if all of it is in use.
  const char* begin;
  /// Required. The input with its numbers.
  const char* members;
  /// Required. Those numbers lie below this.
  length (*limit)(const arguments& given);
};

inline constexpr int max_listings = 6;

/// Limits for a `listing`: the rows of the first input, and those of the first result.
length rows_of_first_input(const arguments& given);
length number_of_outputs(const arguments& given);

using name_pairs = std::vector<std::pair<const char*, const char*>>;

struct record {
  /// Required, and no other record may have it. Stored graphs hold this name, and those of the
  /// inputs and options, in their order.
  const char* name;
  /// The name in messages, if it is another, or a function that gives it from flags and choices.
  std::variant<const char*, const char* (*)(const arguments& given)> title = {};
  /// Required.
  std::vector<input> inputs;
  std::vector<option> options = {};
  /// The results' names. There must be 1 to `max_results`, and they must differ.
  std::vector<const char*> results = {"out"};
  /// With this, `vmap` makes one call. Some input must then have such an axis too.
  stacking_axis stacks_along = {};

  /// Required. It gives a spec for each result, by the operator's shape rule. It also runs while a
  /// compiler traces, so it reads no data and checks only what it must; the passes check the rest.
  tensor_specs (*describe)(const arguments& given);
  /// Required.
  pass_pair passes = {};
  /// The results vary with some input, but have no backward pass. Differentiating them is then an
  /// error, and not a silent zero.
  bool refuses_gradients = false;

  /// The lists among the inputs, of which there must be at most `max_listings`. The passes trust
  /// these, and `check_maps` does not.
  std::vector<listing> maps = {};
  /// The pairs of inputs that change places when a map is read from its outputs to its inputs.
  name_pairs opposites = {};
  /// For a record that makes a map: the other inputs that a result serves as, as {input, result}.
  name_pairs also_serves = {};

  /// Whether only the first input has a derivative, and is linear. Backward then never reads that
  /// input's values, so its `data` may be null.
  bool is_linear() const;
};

/// The record that an input of `primal` names as its tangent. Every input has the types of
/// `passes`, and its own tangent is `next`, which may be null.
record tangent_of(record primal, const char* direction, const char* next, pass_pair passes);

/// At namespace scope, adds a record to `records()`.
struct registration {
  registration(record entry);
};

/// Throws `std::logic_error`, with the names of the record and the piece, if one breaks the
/// contract.
void check_records(const std::vector<record>& table);

/// Every record. The first call checks them.
const std::vector<record>& records();

/// Null if no record has this name.
const record* find_record(std::string_view name);

}  // namespace strida::runtime
