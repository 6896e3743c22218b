#include <cstdint>
#include <string>

#include "runtime/passes.hpp"

namespace strida::runtime {
namespace {

using list = view<const std::int32_t, 1, space>;

template <class Expression>
std::int32_t number_from(executor& ex, const Expression& expression) {
  const auto value = eval(ex, expression);
  return copy_to_host(ex, value)();
}

bool lies_below(executor& ex, const list& numbers, std::int64_t limit) {
  return numbers.size() == 0 ||
         (number_from(ex, min(numbers)) >= 0 && number_from(ex, max(numbers)) < limit);
}

/// The members that are in some list.
list listed(const arguments& given, executor& ex, const listing& part) {
  const list members = read<std::int32_t, 1>(given, part.members);
  if (part.begin == nullptr) return members;
  const list begin = read<std::int32_t, 1>(given, part.begin);
  const std::int64_t count = begin.size() - 1;
  if (count < 0 || !lies_below(ex, begin, members.size() + 1) ||
      (count > 0 &&
       number_from(ex, min(begin.slice(0, 1, count + 1) - begin.slice(0, 0, count))) < 0))
    given.fail(part.begin, std::string("rising offsets into ") + part.members, "others");
  return members.slice(0, number_from(ex, min(begin)), number_from(ex, max(begin)));
}

}  // namespace

void check_maps(const arguments& given, executor& ex) {
  for (const listing& part : given.called().maps) {
    const list members = listed(given, ex, part);
    const std::int64_t limit = part.limit(given).number();
    if (!lies_below(ex, members, limit))
      given.fail(part.members, "a map's numbers, from 0 to below " + std::to_string(limit),
                 "others");
  }
}

}  // namespace strida::runtime
