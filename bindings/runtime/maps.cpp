#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/passes.hpp"

namespace strida::runtime {
namespace map_checks {

using list = view<const std::int32_t, 1, space>;

[[noreturn]] inline void refuse(const char* title, const listing& part, bool in_offsets,
                                std::int64_t limit) {
  if (in_offsets)
    fail(title, part.begin, std::string("rising offsets into ") + part.members, "others");
  fail(title, part.members, "a map's numbers, from 0 to below " + std::to_string(limit), "others");
}

/// A `listing` with its arrays.
struct listed {
  const listing* part = nullptr;
  list begin;  // or empty
  list members;
  std::int64_t limit = 0;

  listed() = default;
  listed(const arguments& given, const listing& own)
      : part(&own),
        members(read<std::int32_t, 1>(given, own.members)),
        limit(own.limit(given).number()) {
    if (own.begin != nullptr) begin = read<std::int32_t, 1>(given, own.begin);
    if (own.begin != nullptr ? begin.size() == 0 : members.size() > 0 && limit == 0)
      refuse(given.title(), own, own.begin != nullptr, limit);
  }
};

#if defined(STRIDA_RUNTIME_ON_GPU)

inline void raise(const std::int64_t* d) {
  const auto* const part = static_cast<const listing*>(detail::bit_cast<const void*>(d[1]));
  refuse(detail::bit_cast<const char*>(d[0]), *part, d[2] != 0, d[3]);
}

/// Thread i checks offset i and member i of every listing.
struct check_lists_body {
  listed parts[max_listings];
  const char* title;
  std::int32_t* is_bad;
  detail::gpu::fault_reporter<vendor> report;

  STRIDA_KERNEL void operator()(std::int64_t i) const {
    STRIDA_UNROLL
    for (int number = 0; number < max_listings; ++number) {
      const listed& own = parts[number];
      const std::int64_t offsets = own.begin.size(), slots = own.members.size();
      const bool bad_offset =
          i < offsets && (own.begin(i) < (i > 0 ? own.begin(i - 1) : 0) || own.begin(i) > slots);
      const bool in_use =
          i < slots && (offsets == 0 || (i >= own.begin(0) && i < own.begin(offsets - 1)));
      if (!bad_offset && !(in_use && (own.members(i) < 0 || own.members(i) >= own.limit))) continue;
      *is_bad = 1;
      report(reinterpret_cast<std::int64_t>(title), reinterpret_cast<std::int64_t>(own.part),
             bad_offset, own.limit);
    }
  }
};

/// Copies the offsets of each listing, or if it has none its members. In a bad map, the lists
/// become empty, and such members count up.
struct guard_lists_body {
  listed parts[max_listings];
  std::int32_t* copies[max_listings];  // null for offsets that another listing has too
  const std::int32_t* is_bad;

  STRIDA_KERNEL void operator()(std::int64_t i) const {
    STRIDA_UNROLL
    for (int number = 0; number < max_listings; ++number) {
      const listed& own = parts[number];
      if (copies[number] == nullptr) continue;
      if (i < own.begin.size()) {
        copies[number][i] = *is_bad != 0 ? 0 : own.begin(i);
      } else if (own.begin.size() == 0 && i < own.members.size()) {
        copies[number][i] =
            *is_bad != 0 ? static_cast<std::int32_t>(i % own.limit) : own.members(i);
      }
    }
  }
};

inline tensor<std::int32_t, 1, space> check(arguments& given, executor& ex) {
  const std::vector<listing>& maps = given.called().maps;
  const auto guarded = [](const listing& part) -> std::string_view {
    return part.begin != nullptr ? part.begin : part.members;
  };
  check_lists_body checking{.parts = {}, .title = given.title(), .is_bad = nullptr, .report = {}};
  guard_lists_body guarding{};
  std::int64_t longest = 0, longest_copy = 0, starts[max_listings + 1] = {};
  for (std::size_t i = 0; i < maps.size(); ++i) {
    const listed own = checking.parts[i] = guarding.parts[i] = listed(given, maps[i]);
    const bool is_first = &*std::ranges::find(maps, guarded(maps[i]), guarded) == &maps[i];
    const std::int64_t size = is_first ? given.shape(guarded(maps[i]))[0].number() : 0;
    starts[i + 1] = starts[i] + size;
    longest_copy = std::max(longest_copy, size);
    longest = std::max({longest, own.begin.size(), own.members.size()});
  }
  auto copies = empty<std::int32_t>(ex, {starts[maps.size()]});
  for (std::size_t i = 0; i < maps.size(); ++i) {
    if (starts[i + 1] > starts[i])
      given.replace_list(guarded(maps[i]), guarding.copies[i] = copies.data() + starts[i]);
  }
  detail::executor_access::run(ex, [&](auto& context) {
    guarding.is_bad = checking.is_bad = context.template take_zeros<std::int32_t>(1);
    checking.report = context.reporter(raise);
    context.for_each_index(longest, checking);
    context.for_each_index(longest_copy, guarding);
  });
  return copies;
}

#else

inline bool lies_below(executor& ex, const list& numbers, std::int64_t limit) {
  return numbers.size() == 0 || (item(ex, min(numbers)) >= 0 && item(ex, max(numbers)) < limit);
}

inline tensor<std::int32_t, 1, space> check(const arguments& given, executor& ex) {
  for (const listing& part : given.called().maps) {
    listed own(given, part);
    if (const list& begin = own.begin; begin.size() > 0) {
      const std::int64_t count = begin.size() - 1;
      if (!lies_below(ex, begin, own.members.size() + 1) ||
          (count > 0 && item(ex, min(begin.slice(0, 1, count + 1) - begin.slice(0, 0, count))) < 0))
        refuse(given.title(), part, true, own.limit);
      own.members = own.members.slice(0, begin(0), begin(count));
    }
    if (!lies_below(ex, own.members, own.limit)) refuse(given.title(), part, false, own.limit);
  }
  return {};
}

#endif

}  // namespace map_checks

tensor<std::int32_t, 1, space> check_maps(arguments& given, executor& ex) {
  if (given.called().maps.empty()) return {};
  return map_checks::check(given, ex);
}

}  // namespace strida::runtime
