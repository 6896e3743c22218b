// Holds each record to what record.hpp asks of it.

#include <algorithm>
#include <stdexcept>
#include <strida/core/error.hpp>
#include <string_view>

#include "runtime/record.hpp"

namespace strida::runtime {
namespace {

bool same_name(const char* a, const char* b) {
  return a != nullptr && b != nullptr && std::string_view(a) == b;
}

template <class Named>
std::vector<const char*> names_in(const std::vector<Named>& entries) {
  std::vector<const char*> all;
  all.reserve(entries.size());
  for (const Named& each : entries) all.push_back(each.name);
  return all;
}

/// The inputs' names, and then the options'.
std::vector<const char*> argument_names(const record& entry) {
  std::vector<const char*> all = names_in(entry.inputs);
  for (const option& each : entry.options) all.push_back(each.name);
  return all;
}

std::ptrdiff_t times_named(const std::vector<const char*>& all, const char* name) {
  return std::count_if(all.begin(), all.end(), [&](auto each) { return same_name(each, name); });
}

bool suits(const option& rule, const option_value& value) {
  using form = option::form;
  if (rule.kind == form::real) return std::holds_alternative<double>(value);
  if (rule.kind == form::reals) return std::holds_alternative<std::vector<double>>(value);
  if (rule.kind == form::integers) return std::holds_alternative<std::vector<length>>(value);
  const length* const number = std::get_if<length>(&value);
  return number != nullptr &&
         (rule.kind != form::choice ||
          (number->number() >= 0 && number->number() < std::ssize(rule.choices)));
}

class contract {
 public:
  contract(const std::vector<record>& table, const record& entry) : table_(table), entry_(entry) {}

  void check() const {
    require(entry_.name != nullptr, "has no `name`");
    require(times_named(names_in(table_), entry_.name) == 1, "is registered twice");
    require(!entry_.inputs.empty(), "has no `inputs`");
    require(entry_.inputs.size() <= max_inputs, "has more than ", max_inputs, " `inputs`");
    require(!entry_.results.empty(), "has no `results`");
    require(entry_.results.size() <= max_results, "has more than ", max_results, " `results`");
    require(entry_.describe != nullptr, "has no `describe`");
    require(entry_.passes.forward != nullptr, "has no `passes`");
    check_names(argument_names(entry_), "input or option");
    check_names(entry_.results, "result");
    check_inputs();
    check_options();
    check_gradients();
    check_lists();
  }

 private:
  template <class... Parts>
  void require(bool holds, const Parts&... fault) const {
    if (holds) return;
    const char* const name = entry_.name != nullptr ? entry_.name : "?";
    throw std::logic_error(detail::join("strida: the record ", name, " ", fault...));
  }

  void check_names(const std::vector<const char*>& all, const char* what) const {
    for (const char* const name : all) {
      require(name != nullptr, "has an unnamed ", what);
      require(times_named(all, name) == 1, "has a second ", what, " named ", name);
    }
  }

  void check_inputs() const {
    bool stacks = false;
    for (const input& each : entry_.inputs) {
      require(!each.types.empty(), "has no `types` for its input ", each.name);
      require(!each.ranks.empty(), "has no `ranks` for its input ", each.name);
      require(!each.holds_result || (each.optional && each.role == dependence::constant),
              "must make its input ", each.name, " optional and `constant`, as it `holds_result`");
      if (each.tangent != nullptr) check_tangent(each);
      stacks = stacks || each.stacks_along;
    }
    require(stacks || !entry_.stacks_along, "`stacks_along` an axis, but none of its inputs does");
    const input& first = entry_.inputs.front();
    require(!first.optional, "must require its first input, ", first.name);
    const std::vector<element_type>& compiled = entry_.passes.types;
    for (const element_type type : first.types) {
      require(compiled.empty() || std::count(compiled.begin(), compiled.end(), type) > 0,
              "has no `passes` for one of the `types` of its input ", first.name);
    }
  }

  void check_tangent(const input& moved) const {
    const auto tangent = std::find_if(table_.begin(), table_.end(), [&](const record& other) {
      return same_name(other.name, moved.tangent);
    });
    require(tangent != table_.end(), "names the `tangent` ", moved.tangent, ", which is no record");
    const std::vector<const char*> own = argument_names(entry_);
    std::vector<const char*> others = argument_names(*tangent);
    const bool has_direction = tangent->inputs.size() == entry_.inputs.size() + 1;
    if (has_direction) others.erase(others.begin() + std::ssize(entry_.inputs));
    require(has_direction &&
                std::equal(own.begin(), own.end(), others.begin(), others.end(), same_name),
            "names the `tangent` ", moved.tangent,
            ", which must take its inputs, a direction and its options");
  }

  void check_options() const {
    bool may_end = false;
    for (const option& each : entry_.options) {
      require((each.kind == option::form::choice) == !each.choices.empty(), "must give its option ",
              each.name, " `choices` if it is a choice, and only then");
      require(each.optional || !may_end, "requires its option ", each.name,
              " after an `optional` one");
      may_end = each.optional;
      require(!each.optional || each.default_value, "has no default for its `optional` option ",
              each.name);
      require(!each.default_value || suits(each, *each.default_value),
              "has a default of another kind than its option ", each.name);
      if (each.follows != nullptr) check_follower(each);
    }
  }

  void check_follower(const option& follower) const {
    const auto decider = std::ranges::find_if(entry_.options, [&](const option& other) {
      return same_name(other.name, follower.follows);
    });
    require(decider != entry_.options.end() && decider->follows == nullptr, "lets its option ",
            follower.name, " follow ", follower.follows, ", which is none that stands alone");
    const std::size_t cases = decider->kind == option::form::flag ? 2 : decider->choices.size();
    const bool each_suits = std::ranges::all_of(follower.default_by_case, [&](const auto& value) {
      return !value || suits(follower, *value);
    });
    require(follower.default_by_case.size() == cases && each_suits &&
                (cases > 0 || decider->kind == follower.kind),
            "must give its option ", follower.name, " a default for each value of ", decider->name);
  }

  void check_gradients() const {
    const bool varies =
        std::any_of(entry_.inputs.begin(), entry_.inputs.end(),
                    [](const input& in) { return in.role != dependence::constant; });
    if (entry_.passes.backward == nullptr) {
      require(
          !varies || entry_.refuses_gradients,
          "has an input that is not `constant`, but no backward pass and no `refuses_gradients`");
    } else {
      require(varies, "has a backward pass, but the `role` of every input is `constant`");
      require(!entry_.refuses_gradients, "has a backward pass, and yet `refuses_gradients`");
      require(entry_.results.size() == 1, "has a backward pass, and so must have one result");
    }
  }

  void check_lists() const {
    const auto check_input = [&](const char* field, const char* name) {
      require(times_named(names_in(entry_.inputs), name) == 1, "names ",
              name != nullptr ? name : "null", " in `", field, "`, which is none of its inputs");
    };
    require(entry_.maps.size() <= max_listings, "has more than `max_listings` in `maps`");
    for (const listing& part : entry_.maps) {
      if (part.begin != nullptr) check_input("maps", part.begin);
      check_input("maps", part.members);
      require(part.limit != nullptr, "has no `limit` for ", part.members, " in `maps`");
    }
    for (const auto& pair : entry_.opposites) {
      check_input("opposites", pair.first);
      check_input("opposites", pair.second);
    }
    for (const auto& pair : entry_.also_serves) {
      require(times_named(entry_.results, pair.second) == 1, "names ", pair.second,
              " in `also_serves`, which is none of its results");
    }
  }

  const std::vector<record>& table_;
  const record& entry_;
};

}  // namespace

void check_records(const std::vector<record>& table) {
  for (const record& entry : table) contract(table, entry).check();
}

}  // namespace strida::runtime
