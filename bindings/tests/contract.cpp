// Each way to break a record's contract gets its own message. scripts/check-deploy runs this.

#include <doctest/doctest.h>

#include <stdexcept>
#include <string>

#include "runtime/record.hpp"

namespace strida::runtime {
namespace {

void skip_backward(const arguments&, backward_pass&) {}
length no_limit(const arguments&) { return 0; }

/// A record that uses every field, and its tangent.
std::vector<record> sound_table() {
  const record model{
      .name = "model",
      .inputs = {{"x", real_types, {2}, dependence::nonlinear, 0, "moved"},
                 {"begin", int32_only, {1}},
                 {"members", int32_only, {1}}},
      .options = {choice_option("mode", {"a", "b"}),
                  with_defaults_by("mode", real_option("eps"), {0.5, std::nullopt}),
                  selector(optional(flag_option("late")))},
      .stacks_along = 0,
      .describe = [](const arguments&) { return tensor_specs{}; },
      .passes = {[](const arguments&, forward_pass&) {}, skip_backward, real_types},
      .maps = {{"begin", "members", no_limit}, {nullptr, "members", no_limit}},
      .opposites = {{"begin", "members"}},
      .also_serves = {{"values", "out"}},
  };
  record moved = model;
  moved.name = "moved";
  moved.inputs[0].tangent = nullptr;
  moved.inputs.push_back({"direction", real_types, {2}, dependence::linear});
  moved.passes.backward = nullptr;
  moved.refuses_gradients = true;
  return {model, moved};
}

struct breach {
  const char* message;
  void (*commit)(record& model);
};

const breach breaches[] = {
    {"? has no `name`", [](record& r) { r.name = nullptr; }},
    {"moved is registered twice", [](record& r) { r.name = "moved"; }},
    {"model has no `inputs`", [](record& r) { r.inputs.clear(); }},
    {"model has more than 32 `inputs`", [](record& r) { r.inputs.resize(33); }},
    {"model has no `results`", [](record& r) { r.results.clear(); }},
    {"model has more than 12 `results`", [](record& r) { r.results.resize(13); }},
    {"model has no `describe`", [](record& r) { r.describe = nullptr; }},
    {"model has no `passes`", [](record& r) { r.passes = {}; }},
    {"model has an unnamed input or option", [](record& r) { r.inputs[1].name = nullptr; }},
    {"model has a second input or option named x", [](record& r) { r.options[0].name = "x"; }},
    {"model has a second result named out", [](record& r) { r.results.push_back("out"); }},
    {"model has no `types` for its input begin", [](record& r) { r.inputs[1].types.clear(); }},
    {"model has no `ranks` for its input begin", [](record& r) { r.inputs[1].ranks.clear(); }},
    {"model `stacks_along` an axis, but none of its inputs does",
     [](record& r) { r.inputs[0].stacks_along = {}; }},
    {"model must require its first input, x", [](record& r) { r.inputs[0].optional = true; }},
    {"model has no `passes` for one of the `types` of its input x",
     [](record& r) { r.inputs[0].types = floating_types; }},
    {"model names the `tangent` lost, which is no record",
     [](record& r) { r.inputs[0].tangent = "lost"; }},
    {"model names the `tangent` model, which must take its inputs, a direction and its options",
     [](record& r) { r.inputs[0].tangent = "model"; }},
    {"model names the `tangent` moved, which must take its inputs, a direction and its options",
     [](record& r) { r.options.pop_back(); }},
    {"model must give its option mode `choices` if it is a choice, and only then",
     [](record& r) { r.options[0].choices.clear(); }},
    {"model requires its option eps after an `optional` one",
     [](record& r) { r.options[0] = selector(optional(r.options[0])); }},
    {"model has no default for its `optional` option late",
     [](record& r) { r.options[2].default_value.reset(); }},
    {"model has a default of another kind than its option late",
     [](record& r) { r.options[2].default_value = 0.5; }},
    {"model has a default of another kind than its option mode",
     [](record& r) { r.options[0].default_value = length(2); }},
    {"model lets its option eps follow eps, which is none that stands alone",
     [](record& r) { r.options[1].follows = "eps"; }},
    {"model must give its option eps a default for each value of mode",
     [](record& r) { r.options[1].default_by_case.pop_back(); }},
    {"model has an input that is not `constant`, but no backward pass and no `refuses_gradients`",
     [](record& r) { r.passes.backward = nullptr; }},
    {"model has a backward pass, but the `role` of every input is `constant`",
     [](record& r) { r.inputs[0].role = dependence::constant; }},
    {"model has a backward pass, and yet `refuses_gradients`",
     [](record& r) { r.refuses_gradients = true; }},
    {"model has a backward pass, and so must have one result",
     [](record& r) { r.results.push_back("more"); }},
    {"model names lost in `maps`, which is none of its inputs",
     [](record& r) { r.maps[0].begin = "lost"; }},
    {"model names mode in `maps`, which is none of its inputs",
     [](record& r) { r.maps[1].members = "mode"; }},
    {"model has more than `max_listings` in `maps`",
     [](record& r) { r.maps.resize(max_listings + 1, r.maps[0]); }},
    {"model has no `limit` for members in `maps`", [](record& r) { r.maps[0].limit = nullptr; }},
    {"model names lost in `opposites`, which is none of its inputs",
     [](record& r) { r.opposites[0].second = "lost"; }},
    {"model names lost in `also_serves`, which is none of its results",
     [](record& r) { r.also_serves[0].second = "lost"; }},
};

TEST_CASE("a record that breaks the contract is named, with the piece") {
  CHECK_NOTHROW(check_records(sound_table()));
  for (const breach& each : breaches) {
    std::vector<record> table = sound_table();
    each.commit(table[0]);
    const std::string message = std::string("strida: the record ") + each.message;
    CHECK_THROWS_WITH_AS(check_records(table), message.c_str(), std::logic_error);
  }
}

}  // namespace
}  // namespace strida::runtime
