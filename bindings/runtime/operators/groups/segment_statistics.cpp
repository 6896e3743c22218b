// Over the lists that segments.cpp makes.

#include "runtime/operators/groups/lists.hpp"

namespace strida::runtime::segment_statistic_records {
namespace {

using namespace list_records;

const registration shares({
    .name = "segment_softmax",
    .inputs = listed_values(dependence::nonlinear),
    .options = {flag_option("log"), real_option("eps")},
    .stacks_along = 1,
    .describe = [](const arguments& given) -> tensor_specs {
      return {{given.input("values").type, given.shape("values")}};
    },
    .passes = over<real_types>([]<class T>(T, const arguments& given, auto& pass) {
      const auto plain = [&](const auto& values) {
        return segment_softmax(values, groups_of(given));
      };
      const auto logarithm = [&](const auto& values) {
        return segment_log_softmax(values, groups_of(given), given.real("eps"));
      };
      const variable<T, 2> values{"values"};
      given.flag("log") ? pass.evaluate(logarithm, values) : pass.evaluate(plain, values);
    }),
    .maps = rows_by_group(),
});

const registration log_sums({
    .name = "segment_logsumexp",
    .inputs = listed_values(dependence::nonlinear),
    .options = {real_option("eps")},
    .stacks_along = 1,
    .describe = describe_rows,
    .passes = over<real_types>([]<class T>(T, const arguments& given, auto& pass) {
      pass.evaluate(
          [&](const auto& values) {
            return segment_logsumexp(values, groups_of(given), given.real("eps"));
          },
          variable<T, 2>{"values"});
    }),
    .maps = rows_by_group(),
});

const registration deviations({
    .name = "segment_std",
    .inputs = listed_values(dependence::nonlinear),
    .options = {flag_option("unbiased")},
    .stacks_along = 1,
    .describe = describe_rows,
    .passes = over<real_types>([]<class T>(T, const arguments& given, auto& pass) {
      pass.evaluate(
          [&](const auto& values) {
            return segment_std(values, groups_of(given), {given.flag("unbiased")});
          },
          variable<T, 2>{"values"});
    }),
    .maps = rows_by_group(),
});

}  // namespace
}  // namespace strida::runtime::segment_statistic_records
