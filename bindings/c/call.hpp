#pragma once

// Runs a record, and finds the memory for each of its outputs.

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "c/bounds.hpp"
#include "c/named_arguments.hpp"
#include "runtime/caller.hpp"

namespace strida::runtime::c {

class call final : public caller {
 public:
  /// `kept` is the executor's room for this record's arguments.
  call(device& on, arguments& kept, direction pass, std::span<const strida_argument> given)
      : on_(on), given_(kept), called_(kept.called()), named_(called_, pass, given) {
    named_.read_into(given_, [&](const char* name, const DLTensor& tensor) {
      return borrowed(on_, called_, name, tensor);
    });
    on.start_call();
  }

  void forward() {
    require_output("a result to give");
    const tensor_specs results = called_.describe(given_);
    for (int i = 0; i < results.size(); ++i) add_target(i, called_.results[i], results[i]);
    const auto lists = check_maps(given_, on_.get());
    run_forward(given_, *this);
    hand_over();
  }

  void backward() {
    const DLTensor* const upstream = named_.tensor("d_out");
    if (upstream == nullptr) fail("d_out", "an array", "none");
    const array d_out = borrowed(on_, called_, "d_out", *upstream);
    require_output("a gradient to find");
    input_set wanted;
    for (int i = 0; i < std::ssize(called_.inputs); ++i) {
      const char* const name = called_.inputs[i].name;
      if (given_.has(name)) add_target(i, name, like(given_.input(i)));
      wanted[i] = targets_[i].out != nullptr;
    }
    const auto lists = check_maps(given_, on_.get());
    run_backward(given_, d_out, wanted, *this);
    hand_over();
  }

  /// A forward pass whose results are all new, and are not the caller's.
  std::vector<std::unique_ptr<owned_tensor>> keep_results() {
    if (named_.asks_for_output())
      fail("arguments", "no outputs, since a map keeps them all", "one");
    keeps_results_ = true;
    const auto lists = check_maps(given_, on_.get());
    run_forward(given_, *this);
    std::vector<std::unique_ptr<owned_tensor>> results(called_.results.size());
    for (std::size_t i = 0; i < results.size(); ++i) results[i] = std::move(targets_[i].made);
    return results;
  }

 private:
  /// Where one result or gradient goes.
  struct target {
    const strida_argument* out = nullptr;
    const strida_argument* length = nullptr;
    std::unique_ptr<owned_tensor> made;
    std::int64_t found = 0;  // the length of the axis that varies
    int axis = -1;

    const DLTensor* own() const {
      const bool has_one = out != nullptr && out->kind == STRIDA_OUT;
      return has_one ? static_cast<const DLTensor*>(out->value) : nullptr;
    }
    bool is_too_short() const {
      return axis >= 0 && own() != nullptr && own()->shape[axis] < found;
    }
  };

  template <class T>
  static T& written_through(const strida_argument& given) {
    return *static_cast<T*>(const_cast<void*>(given.value));
  }

  [[noreturn]] void fail(std::string_view argument, std::string_view expected,
                         std::string_view got) const {
    runtime::fail(called_.name, argument, expected, got);
  }

  void require_output(const char* what) const {
    if (named_.asks_for_output()) return;
    fail("outputs", detail::join(what, ", ", one_of(named_.right_names(group::output))), "none");
  }

  /// Checks the caller's tensor at once, so that no other is written before it is refused.
  void add_target(int index, const char* name, const tensor_spec& wanted) {
    target& to = targets_[index];
    to.out = named_.find(group::output, name);
    to.length = named_.find(group::length, name);
    to.axis = varying_axis(wanted.shape);
    if (to.length != nullptr && to.axis < 0)
      fail(name, "no STRIDA_LENGTH, as its shape is always " + to_string(wanted.shape), "one");
    if (to.own() == nullptr) return;
    if (to.length == nullptr && to.axis >= 0) {
      fail(name, "STRIDA_NEW_OUT or also a STRIDA_LENGTH, as its length depends on the data",
           "STRIDA_OUT alone");
    }
    const array own = borrowed(on_, called_, name, *to.own());
    const auto fits = [](length has, length needs) {
      return !needs.known() || has.number() == needs.number();
    };
    if (own.type != wanted.type || !std::ranges::equal(own.shape, wanted.shape, fits))
      fail(name, "an output of " + to_string(wanted.type) + " " + to_string(wanted.shape),
           to_string(own.type) + " " + to_string(own.shape));
    if (own.data == nullptr && std::ranges::count(own.shape, 0, &length::number) == 0)
      fail(name, "memory", "null");
  }

  array allocate(int index, const tensor_spec& wanted) override {
    target& to = targets_[index];
    if (to.axis >= 0) to.found = wanted.shape[to.axis].number();
    if (to.own() != nullptr && !to.is_too_short()) {
      array own = borrowed(on_, called_, to.out->name, *to.own());
      own.shape = wanted.shape;
      return own;
    }
    if (keeps_results_ || (to.out != nullptr && to.out->kind == STRIDA_NEW_OUT)) {
      to.made = std::make_unique<owned_tensor>(on_, wanted);
      return described(called_, "out", to.made->managed.dl_tensor);
    }
    // The pass goes on past a result that does not fit, to find the lengths of the others.
    return array_from(called_, "out", on_.take(bytes_of(wanted)), wanted.type,
                      numbers_in(wanted.shape));
  }

  executor& start() override { return on_.get(); }

  void hand_over() {
    for (const target& to : targets_) {
      if (to.length != nullptr) written_through<std::int64_t>(*to.length) = to.found;
    }
    for (const target& to : targets_) {
      if (!to.is_too_short()) continue;
      throw c_short_output(detail::join("strida::", called_.name, ": ", to.out->name,
                                        ": expected room for ", to.found, " along axis ", to.axis,
                                        ", got ", to.own()->shape[to.axis]));
    }
    for (target& to : targets_) {
      if (to.made) written_through<DLManagedTensor*>(*to.out) = &to.made.release()->managed;
    }
  }

  device& on_;
  arguments& given_;
  const record& called_;
  named_arguments named_;
  std::array<target, std::max(max_inputs, max_results)> targets_;  // by result, or by input
  bool keeps_results_ = false;
};

}  // namespace strida::runtime::c
