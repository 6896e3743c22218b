#pragma once

// Sorts a call's named arguments into a record's inputs, options and outputs.

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

#include "c/tensors.hpp"
#include "runtime/caller.hpp"

namespace strida::runtime::c {

class call final : public caller {
 public:
  call(device& on, const record& called, std::span<const strida_argument> given)
      : on_(on), called_(called) {
    for (const strida_argument& each : given) {
      const bool is_map = each.kind == STRIDA_MAP || each.kind == STRIDA_INVERSE_MAP;
      if (each.name == nullptr && !is_map) fail("arguments", "a name for each", "null");
      const char* const name = is_map ? "map" : each.name;
      const bool is_list = each.kind == STRIDA_INTEGERS || each.kind == STRIDA_REALS;
      if (each.value == nullptr && !(is_list && each.count == 0)) fail(name, "a value", "null");
      auto& group = each.kind == STRIDA_OUT || each.kind == STRIDA_NEW_OUT ? outputs_ : unread_;
      if (!group.emplace(name, &each).second) fail(name, "one argument of this name", "two");
    }
    map_ = take(unread_, "map");
    on.start_call();
  }

  /// Gives the results that were not handed to the caller.
  std::vector<std::unique_ptr<owned_tensor>> forward() {
    arguments given = read_arguments();
    const tensor_specs results = called_.describe(given);
    for (std::size_t i = 0; i < results.size(); ++i) add_output(called_.results[i], results[i]);
    check(given);
    run_forward(given, *this);
    hand_over();
    return std::move(made_);
  }

  void backward() {
    const std::optional<array> d_out = tensor_named("d_out");
    if (!d_out) fail("d_out", "an array", "none");
    arguments given = read_arguments();
    input_set wanted;
    for (std::size_t i = 0; i < called_.inputs.size(); ++i) {
      const char* const name = called_.inputs[i].name;
      wanted[i] = add_output(name, given.has(name) ? like(given.input(name)) : tensor_spec{});
    }
    check(given);
    run_backward(given, *d_out, wanted, *this);
    hand_over();
  }

 private:
  using by_name = std::map<std::string_view, const strida_argument*>;

  [[noreturn]] void fail(std::string_view argument, std::string_view expected,
                         std::string_view got) const {
    runtime::fail(called_.name, argument, expected, got);
  }

  static const strida_argument* take(by_name& group, std::string_view name) {
    const auto entry = group.extract(name);
    return entry ? entry.mapped() : nullptr;
  }

  /// The result of an inverse map that serves as this input.
  std::string_view opposite(std::string_view name) const {
    for (const auto& [one, other] : called_.opposites) {
      if (name == one || name == other) return name == one ? other : one;
    }
    return name;
  }

  std::optional<array> tensor_named(const char* name) {
    const DLTensor* found = nullptr;
    if (const strida_argument* const own = take(unread_, name)) {
      if (own->kind != STRIDA_TENSOR)
        fail(name, "STRIDA_TENSOR", "kind " + std::to_string(own->kind));
      found = static_cast<const DLTensor*>(own->value);
    } else if (map_ != nullptr) {
      found = static_cast<const strida_map*>(map_->value)
                  ->find(map_->kind == STRIDA_MAP ? name : opposite(name));
    }
    return found != nullptr ? std::optional(borrowed(on_, called_, name, *found)) : std::nullopt;
  }

  template <class Number>
  std::vector<Number> list_in(const strida_argument& list) const {
    if (list.count > 64) fail(list.name, "at most 64 numbers", std::to_string(list.count));
    const auto* const first = static_cast<const Number*>(list.value);
    return std::vector<Number>(first, first + list.count);
  }

  std::optional<loose_value> value_named(const char* name) {
    const strida_argument* const own = take(unread_, name);
    if (own == nullptr) return std::nullopt;
    if (own->kind == STRIDA_INTEGERS) return list_in<std::int64_t>(*own);
    if (own->kind == STRIDA_REALS) return list_in<double>(*own);
    if (own->kind != STRIDA_TEXT)
      fail(name, "numbers or text", "kind " + std::to_string(own->kind));
    return static_cast<const char*>(own->value);
  }

  arguments read_arguments() {
    std::vector<std::optional<array>> inputs;
    for (const input& rule : called_.inputs) inputs.push_back(tensor_named(rule.name));
    std::vector<std::optional<loose_value>> values;
    for (const option& rule : called_.options) values.push_back(value_named(rule.name));
    if (!unread_.empty()) fail("arguments", "its inputs and options", unread_.begin()->first);
    std::vector<option_value> options;
    for (const option& rule : called_.options)
      options.push_back(option_from(called_, rule, values[options.size()]));
    return {called_, std::move(inputs), std::move(options), numbers_};
  }

  /// Checks the caller's tensor at once, so that no other is written before it is refused.
  bool add_output(const char* name, const tensor_spec& wanted) {
    const strida_argument* const out = targets_.emplace_back(take(outputs_, name));
    made_.emplace_back();
    if (out == nullptr || out->kind == STRIDA_NEW_OUT) return out != nullptr;
    if (!std::ranges::all_of(wanted.shape, &length::known))
      fail(name, "STRIDA_NEW_OUT, as its length depends on the data", "STRIDA_OUT");
    const array own = borrowed(on_, called_, name, *static_cast<const DLTensor*>(out->value));
    if (own.type != wanted.type || numbers_in(own.shape) != numbers_in(wanted.shape))
      fail(name, "an output of " + to_string(wanted.type) + " " + to_string(wanted.shape),
           to_string(own.type) + " " + to_string(own.shape));
    if (own.data == nullptr && std::ranges::count(numbers_in(own.shape), 0) == 0)
      fail(name, "memory", "null");
    return true;
  }

  void check(arguments& given) {
    if (!outputs_.empty()) fail("arguments", "outputs that it has", outputs_.begin()->first);
    lists_ = check_maps(given, on_.get());
  }

  array allocate(int index, const tensor_spec& wanted) override {
    const strida_argument* const out = targets_[index];
    if (out != nullptr && out->kind == STRIDA_OUT)
      return borrowed(on_, called_, out->name, *static_cast<const DLTensor*>(out->value));
    made_[index] = std::make_unique<owned_tensor>(on_, wanted);
    return borrowed(on_, called_, "out", made_[index]->managed.dl_tensor);
  }

  executor& start() override { return on_.get(); }

  void hand_over() {
    for (std::size_t i = 0; i < targets_.size(); ++i) {
      if (targets_[i] != nullptr && targets_[i]->kind == STRIDA_NEW_OUT)
        *static_cast<DLManagedTensor**>(const_cast<void*>(targets_[i]->value)) =
            &made_[i].release()->managed;
    }
  }

  device& on_;
  const record& called_;
  algebra numbers_;
  tensor<std::int32_t, 1, space> lists_;
  by_name unread_;
  by_name outputs_;
  const strida_argument* map_ = nullptr;
  std::vector<const strida_argument*> targets_;  // by result, or by input for gradients
  std::vector<std::unique_ptr<owned_tensor>> made_;
};

}  // namespace strida::runtime::c
