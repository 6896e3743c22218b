#include "runtime/loose.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>

#if defined(__APPLE__)
#include <xlocale.h>
#endif

namespace strida::runtime {
namespace {

using form = option::form;

std::string spelled(const loose_value& value) {
  if (const auto* text = std::get_if<std::string_view>(&value))
    return '"' + std::string(*text) + '"';
  return value.index() == 0 ? "integers" : "real numbers";
}

/// Reads a number in any locale, and returns where it ends. That is `first` if there is none.
const char* parse_real(const char* first, [[maybe_unused]] const char* end, double& number) {
#if defined(__APPLE__)
  // Apple's library has from_chars for integers alone.
  char* past = nullptr;
  number = strtod_l(first, &past, LC_C_LOCALE);
  return past;
#else
  const auto [past, problem] = std::from_chars(first, end, number);
  return problem == std::errc{} ? past : first;
#endif
}

/// Calls use(number) for each. It returns false for text that is not numbers.
template <class Use>
bool for_each_real(const loose_value& value, const Use& use) {
  if (const auto* whole = std::get_if<0>(&value)) {
    for (const std::int64_t number : *whole) use(static_cast<double>(number));
  } else if (const auto* reals = std::get_if<1>(&value)) {
    for (const double number : *reals) use(number);
  } else {
    const auto text = std::get<std::string_view>(value);
    const char* const end = text.data() + text.size();
    for (const char* next = text.data(); next != end;) {
      double number = 0;
      const char* const past = parse_real(next, end, number);
      if (past == next || (past != end && *past != ' ')) return false;
      use(number);
      next = past == end ? end : past + 1;
    }
  }
  return true;
}

length number_of_choice(const record& called, const option& rule, const loose_value& value) {
  if (const auto* text = std::get_if<std::string_view>(&value)) {
    const auto found = std::find(rule.choices.begin(), rule.choices.end(), *text);
    if (found != rule.choices.end()) return found - rule.choices.begin();
  }
  fail(called.name, rule.name, one_of(rule.choices), spelled(value));
}

template <class Item>
std::vector<Item>& emptied(option_value& value) {
  auto* const list = std::get_if<std::vector<Item>>(&value);
  if (list == nullptr) return value.emplace<std::vector<Item>>();
  list->clear();
  return *list;
}

bool is_list(const option& rule) { return rule.kind == form::integers || rule.kind == form::reals; }

}  // namespace

void read_option(const record& called, const option& rule, const loose_value& value,
                 option_value& to) {
  std::size_t count = 0;
  if (rule.kind == form::choice) {
    to = number_of_choice(called, rule, value);
    count = 1;
  } else if (rule.kind == form::real || rule.kind == form::reals) {
    std::vector<double>* const list = is_list(rule) ? &emptied<double>(to) : nullptr;
    const bool are_numbers = for_each_real(value, [&](double number) {
      list != nullptr ? list->push_back(number) : void(to = number);
      ++count;
    });
    if (!are_numbers) fail(called.name, rule.name, "numbers", spelled(value));
  } else {
    const auto* const whole = std::get_if<0>(&value);
    if (whole == nullptr) fail(called.name, rule.name, "integers", spelled(value));
    count = whole->size();
    if (is_list(rule)) {
      emptied<length>(to).assign(whole->begin(), whole->end());
    } else if (count == 1) {
      to = length(whole->front());
    }
  }
  if (!is_list(rule) && count != 1)
    fail(called.name, rule.name, "one number", std::to_string(count));
}

void read_absent_option(const record& called, const option& rule, option_value& to) {
  if (!rule.optional && (!is_list(rule) || rule.count > 0))
    fail(called.name, rule.name, "a value", "none");
  const std::int64_t zero = 0;
  if (rule.kind == form::choice) return void(to = length(zero));
  read_option(called, rule, std::span(&zero, is_list(rule) ? 0 : 1), to);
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

per_axis<std::int64_t> numbers_in(const lengths& known) {
  per_axis<std::int64_t> numbers;
  for (const length each : known) numbers.push_back(each.number());
  return numbers;
}

}  // namespace strida::runtime
