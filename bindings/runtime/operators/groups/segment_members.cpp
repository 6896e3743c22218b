// From the lists that segments.cpp makes, back to their rows.

#include <cstdint>

#include "runtime/operators/groups/lists.hpp"

namespace strida::runtime::segment_member_records {
namespace {

using namespace list_records;

const std::vector<listing> rows_in_slots{
    {"begin", "members", [](const arguments& given) { return given.shape("members")[0]; }}};

const registration gathering({
    .name = "segment_gather",
    .inputs = listed_values(dependence::linear),
    .stacks_along = 1,
    .describe = [](const arguments& given) -> tensor_specs {
      const array& values = given.input("values");
      return {{values.type, detail::gathered_shape<lengths>(values.shape, given.shape("members"))}};
    },
    .passes = over<value_types>([]<class T>(T, const arguments& given, auto& pass) {
      pass.evaluate([&](const auto& values) { return segment_gather(values, groups_of(given)); },
                    variable<T, 2>{"values"});
    }),
    .maps = rows_in_slots,
});

const registration numbering({
    .name = "segment_numbers",
    .inputs = {list_input("begin"), list_input("members")},
    .options = {selector(flag_option("ranks"))},
    .describe = [](const arguments& given) -> tensor_specs {
      return {{index_type, given.shape("members")}};
    },
    .passes = {[](const arguments& given, forward_pass& pass) {
      pass.store(0, given.flag("ranks") ? segment_rank(groups_of(given))
                                        : segment_index(groups_of(given)));
    }},
    .maps = rows_in_slots,
});

}  // namespace
}  // namespace strida::runtime::segment_member_records
