// Over the lists that segments.cpp makes.

#include "runtime/operators/groups/lists.hpp"

namespace strida::runtime::segment_statistic_records {
namespace {

using namespace list_records;

/// C++ has this default in no struct, but as an argument's. The tests compare the two.
const option eps_option = with_default(real_option("eps"), 1e-12);

const registration shares({
    .name = "segment_softmax",
    .inputs = listed_values(dependence::nonlinear),
    .options = {selector(flag_option("log")), eps_option},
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
    .options = {eps_option},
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
    .options = {with_default(flag_option("unbiased"), segment_std_options{}.unbiased)},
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
