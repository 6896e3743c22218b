#include "runtime/loose.hpp"

#include <algorithm>
#include <charconv>

namespace strida::runtime {
namespace {

using form = option::form;

std::string spelled(const loose_value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return '"' + *text + '"';
  return value.index() == 0 ? "integers" : "real numbers";
}

std::optional<std::vector<double>> reals_in(const loose_value& value) {
  if (const auto* whole = std::get_if<0>(&value))
    return std::vector<double>(whole->begin(), whole->end());
  if (const auto* reals = std::get_if<1>(&value)) return *reals;
  const auto& text = std::get<std::string>(value);
  const char* const end = text.data() + text.size();
  std::vector<double> reals;
  for (const char* next = text.data(); next != end;) {
    const auto [past, problem] = std::from_chars(next, end, reals.emplace_back());
    if (problem != std::errc{} || (past != end && *past != ' ')) return std::nullopt;
    next = past == end ? end : past + 1;
  }
  return reals;
}

length number_of_choice(const record& called, const option& rule, const loose_value& value) {
  std::string names;
  for (std::size_t i = 0; i < rule.choices.size(); ++i) {
    if (value == loose_value(rule.choices[i])) return static_cast<std::int64_t>(i);
    names += (i == 0 ? "one of " : ", ") + std::string(rule.choices[i]);
  }
  fail(called.name, rule.name, names, spelled(value));
}

template <class Number>
Number only(const record& called, const option& rule, const std::vector<Number>& numbers) {
  if (numbers.size() != 1)
    fail(called.name, rule.name, "one number", std::to_string(numbers.size()));
  return numbers[0];
}

}  // namespace

option_value option_from(const record& called, const option& rule,
                         const std::optional<loose_value>& value) {
  const bool is_list = rule.kind == form::integers || rule.kind == form::reals;
  if (!value) {
    if (!rule.optional && (!is_list || rule.count > 0))
      fail(called.name, rule.name, "a value", "none");
    if (rule.kind == form::choice) return length(0);
    return option_from(called, rule, std::vector<std::int64_t>(is_list ? 0 : 1));
  }
  if (rule.kind == form::choice) return number_of_choice(called, rule, *value);
  if (rule.kind == form::real || rule.kind == form::reals) {
    const auto reals = reals_in(*value);
    if (!reals) fail(called.name, rule.name, "numbers", spelled(*value));
    return is_list ? option_value(*reals) : option_value(only(called, rule, *reals));
  }
  const auto* const whole = std::get_if<0>(&*value);
  if (whole == nullptr) fail(called.name, rule.name, "integers", spelled(*value));
  if (is_list) return std::vector<length>(whole->begin(), whole->end());
  return length(only(called, rule, *whole));
}

array array_from(const record& called, const char* name, void* data, element_type type,
                 std::span<const std::int64_t> shape, const std::int64_t* strides) {
  if (shape.size() > max_rank)
    fail(called.name, name, "at most 8 axes", std::to_string(shape.size()));
  array result{data, type, {}, {}};
  for (const std::int64_t extent : shape) {
    result.shape.push_back(extent);
    result.strides.push_back(0);
  }
  length step = 1;
  for (int axis = result.rank() - 1; axis >= 0; --axis) {
    if (shape[axis] < 0) fail(called.name, name, "no negative extent", to_string(result.shape));
    result.strides[axis] = strides != nullptr ? strides[axis] : step;
    step = step * std::max<std::int64_t>(shape[axis], 1);
  }
  return result;
}

std::vector<std::int64_t> numbers_in(const lengths& known) {
  std::vector<std::int64_t> numbers;
  for (const length each : known) numbers.push_back(each.number());
  return numbers;
}

}  // namespace strida::runtime
