#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "runtime/operators/sparse/sparse.hpp"

namespace strida::runtime::same_sites_records {
namespace {

using namespace sparse;

/// Of any number of axes, or of none where only the coordinates matter.
option shape_option(const char* name) { return empty_by_default(computed(list_option(name, 0))); }

std::string spelled(const std::vector<length>& shape) {
  std::string text;
  for (const length extent : shape)
    text += (text.empty() ? " on [" : ", ") + std::to_string(extent.number());
  return text.empty() ? text : text + "]";
}

bool coordinates_agree(const arguments& given, executor& ex) {
  bool agree = false;
  key_types.dispatch(given.input("sites").type, [&]<class T>(T) {
    key_types.dispatch(given.input("expected").type, [&]<class U>(U) {
      const auto sites = read<T, 2>(given, "sites");
      const auto expected = read<U, 2>(given, "expected");
      agree = sites.shape() == expected.shape();
      if (!agree || sites.size() == 0) return;
      const auto differ = eval(ex, max(cast<std::int32_t>(sites != expected)));
      agree = copy_to_host(ex, differ)() == 0;
    });
  });
  return agree;
}

void compare(const arguments& given, forward_pass& pass) {
  const auto& shape = given.integers("shape");
  const auto& expected_shape = given.integers("expected_shape");
  const std::int64_t count = given.shape("expected")[0].number();
  if (!std::ranges::equal(shape, expected_shape, {}, &length::number, &length::number) ||
      !coordinates_agree(given, pass.start())) {
    given.fail("sites",
               "the same sites in the same order (" + std::to_string(count) +
                   spelled(expected_shape) + ")",
               std::to_string(given.shape("sites")[0].number()) + " other sites" + spelled(shape));
  }
  pass.store(0, arange(count));
}

/// Its result is 0, 1, 2 and so on, with one number for each site. A graph that gathers features by
/// it cannot drop the check, and knows that both sets are equally long.
const registration same({
    .name = "same_sites",
    .inputs = {{"sites", key_types, {2}}, {"expected", key_types, {2}}},
    .options = {shape_option("shape"), shape_option("expected_shape")},
    .results = {"rows"},
    .describe = [](const arguments& given) -> tensor_specs {
      return {{type_of<std::int64_t>, {given.shape("expected")[0]}}};
    },
    .passes = {compare},
});

}  // namespace
}  // namespace strida::runtime::same_sites_records
