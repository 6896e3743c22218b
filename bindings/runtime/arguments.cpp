#include "runtime/arguments.hpp"

#include <algorithm>
#include <stdexcept>
#include <strida/core/error.hpp>
#include <utility>

namespace strida::runtime {
namespace {

/// "a, b or c", with " or " as `last`.
template <class Item, class Spell>
std::string listed(const std::vector<Item>& items, const char* last, const Spell& spell) {
  std::string text;
  for (std::size_t i = 0; i < items.size(); ++i)
    text += (i == 0 ? "" : i + 1 < items.size() ? ", " : last) + std::string(spell(items[i]));
  return text;
}

template <class Item>
bool contains(const std::vector<Item>& items, const Item& item) {
  return std::find(items.begin(), items.end(), item) != items.end();
}

template <class Named>
int index_by_name(const std::vector<Named>& entries, std::string_view name) {
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (entries[i].name[0] == name[0] && entries[i].name == name) return static_cast<int>(i);
  }
  throw std::logic_error("strida: a record reads " + std::string(name) + ", and does not list it");
}

}  // namespace

void fail(std::string_view title, std::string_view argument, std::string_view expected,
          std::string_view got) {
  std::string message = "strida::";
  message.append(title).append(": ").append(argument);
  throw error(message.append(": expected ").append(expected).append(", got ").append(got));
}

std::string one_of(const std::vector<const char*>& names) {
  return "one of " + listed(names, ", ", [](const char* name) { return name; });
}

arguments::arguments(const record& called, std::vector<std::optional<array>> inputs,
                     std::vector<option_value> options, algebra& symbols)
    : called_(called), inputs_(std::move(inputs)), options_(std::move(options)), symbols_(symbols) {
  check();
}

arguments::arguments(const record& called, algebra& symbols)
    : called_(called),
      inputs_(called.inputs.size()),
      options_(called.options.size()),
      symbols_(symbols) {}

void arguments::check() const {
  // The choices come first, since the title in the other messages may depend on them.
  for (std::size_t i = 0; i < called_.options.size(); ++i)
    check_choice(called_.options[i], options_.at(i));
  for (std::size_t i = 0; i < called_.inputs.size(); ++i)
    check_input(called_.inputs[i], inputs_.at(i));
  for (std::size_t i = 0; i < called_.options.size(); ++i)
    check_numbers(called_.options[i], options_[i]);
}

int arguments::index_of_input(std::string_view name) const {
  return index_by_name(called_.inputs, name);
}

const option_value& arguments::option(std::string_view name) const {
  return options_[index_by_name(called_.options, name)];
}

const char* arguments::name_of_choice(std::string_view name) const {
  return called_.options[index_by_name(called_.options, name)].choices.at(number(name));
}

const char* arguments::title() const {
  const auto* const fixed = std::get_if<const char*>(&called_.title);
  const char* const own = fixed != nullptr ? *fixed : std::get<1>(called_.title)(*this);
  return own != nullptr ? own : called_.name;
}

void arguments::fail(std::string_view argument, std::string_view expected,
                     std::string_view got) const {
  runtime::fail(title(), argument, expected, got);
}

void arguments::check_choice(const runtime::option& rule, const option_value& value) const {
  if (rule.kind != option::form::choice && rule.kind != option::form::flag) return;
  const std::int64_t number = std::get<length>(value).fixed();
  if (rule.kind == option::form::flag) {
    if (number == 0 || number == 1) return;
    runtime::fail(called_.name, rule.name, "0 or 1", std::to_string(number));
  }
  if (number >= 0 && number < std::ssize(rule.choices)) return;
  runtime::fail(called_.name, rule.name, one_of(rule.choices), std::to_string(number));
}

void arguments::check_numbers(const runtime::option& rule, const option_value& value) const {
  const auto check_count = [&](std::int64_t count) {
    if (rule.count > 0 && count != rule.count)
      fail(rule.name, std::to_string(rule.count) + " numbers", std::to_string(count));
  };
  const auto check_least = [&](length number) {
    if (number.known() && number.number() < rule.least)
      fail(rule.name, "at least " + std::to_string(rule.least), std::to_string(number.number()));
  };
  if (rule.kind == option::form::integer) check_least(std::get<length>(value));
  if (rule.kind == option::form::reals)
    check_count(std::ssize(std::get<std::vector<double>>(value)));
  if (rule.kind == option::form::integers) {
    const auto& list = std::get<std::vector<length>>(value);
    check_count(std::ssize(list));
    std::for_each(list.begin(), list.end(), check_least);
  }
}

void arguments::check_input(const runtime::input& rule, const std::optional<array>& value) const {
  if (!value) {
    if (!rule.optional) fail(rule.name, "an array", "none");
    return;
  }
  if (!contains(rule.ranks, value->rank())) {
    fail(rule.name,
         listed(rule.ranks, " or ", [](int rank) { return std::to_string(rank); }) + " axes",
         to_string(value->shape));
  }
  if (!contains(rule.types, value->type)) {
    fail(rule.name, listed(rule.types, " or ", [](element_type type) { return to_string(type); }),
         to_string(value->type));
  }
}

}  // namespace strida::runtime
