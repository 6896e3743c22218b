// Reductions over the lists that segments.cpp makes.

#include <cstdint>

#include "runtime/operators/groups/lists.hpp"

namespace strida::runtime::segment_records {
namespace {

using namespace list_records;

constexpr element_type position_type = type_of<std::int64_t>;

const registration sums({
    .name = "segment_sum",
    .inputs = listed_values(dependence::linear),
    .options = {selector(flag_option("mean"))},
    .stacks_along = 1,
    .describe = describe_rows,
    .passes = over<value_types>([]<class T>(T, const arguments& given, auto& pass) {
      const auto groups = groups_of(given);
      const auto add_up = [&](const auto& values) {
        return given.flag("mean") ? segment_mean(values, groups) : segment_sum(values, groups);
      };
      pass.evaluate(add_up, variable<T, 2>{"values"});
    }),
    .maps = rows_by_group(),
});

const registration extremes({
    .name = "segment_extreme",
    .inputs = listed_values(dependence::nonlinear),
    .options = {selector(flag_option("least"))},
    .stacks_along = 1,
    .describe = describe_rows,
    .passes = over<value_types>([]<class T>(T, const arguments& given, auto& pass) {
      const auto groups = groups_of(given);
      const auto extreme = [&](const auto& values) {
        return given.flag("least") ? segment_min(values, groups) : segment_max(values, groups);
      };
      pass.evaluate(extreme, variable<T, 2>{"values"});
    }),
    .maps = rows_by_group(),
});

const registration positions({
    .name = "segment_position",
    .inputs = listed_values(dependence::constant),
    .options = {selector(flag_option("least"))},
    .stacks_along = 1,
    .describe = [](const arguments& given) -> tensor_specs {
      return {{position_type, reduced_shape(given)}};
    },
    .passes = over<value_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      const auto values = read<T, 2>(given, "values");
      const auto groups = groups_of(given);
      pass.store(
          0, given.flag("least") ? segment_argmin(values, groups) : segment_argmax(values, groups));
    }),
    .maps = rows_by_group(),
});

/// `segment_extreme` and `segment_position` from one reduction.
const registration winners({
    .name = "segment_winners",
    .inputs = listed_values(dependence::constant),
    .options = {selector(flag_option("least"))},
    .results = {"extremes", "positions"},
    .stacks_along = 1,
    .describe = [](const arguments& given) -> tensor_specs {
      return {describe_rows(given)[0], {position_type, reduced_shape(given)}};
    },
    .passes = over<value_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      const auto values = read<T, 2>(given, "values");
      const dims<2> shape = segment_argmax(values, groups_of(given)).shape();
      const auto found = pass.output<T>(0, shape);
      const auto rows = pass.output<std::int64_t>(1, shape);
      detail::segment_winners(pass.start(), found, rows, values, groups_of(given),
                              given.flag("least"));
    }),
    .maps = rows_by_group(),
});

/// The values at the positions. After `segment_winners`, it gives the extremes their derivatives.
const registration picking({
    .name = "segment_pick",
    .inputs = {{"values", data_types, {2}, dependence::linear, 1},
               list_input("begin"),
               list_input("members"),
               {"positions", {position_type}, {2}, dependence::constant, 1},
               {.name = "extremes",
                .types = data_types,
                .ranks = {2},
                .stacks_along = 1,
                .optional = true,
                .holds_result = true}},
    .stacks_along = 1,
    .describe = describe_rows,
    .passes = over<value_types>([]<class T, class Pass>(T, const arguments& given, Pass& pass) {
      const auto pick = [&](const auto& values) {
        return detail::segment_pick(values, read<std::int64_t, 2>(given, "positions"),
                                    groups_of(given));
      };
      if constexpr (std::same_as<Pass, forward_pass>) {
        if (given.has("extremes")) {
          const auto found = read<T, 2>(given, "extremes");
          detail::check_same_shape("segment_pick", "extremes", found.shape(),
                                   pick(read<T, 2>(given, "values")).shape());
          return pass.store(0, found);
        }
      }
      pass.evaluate(pick, variable<T, 2>{"values"});
    }),
    .maps = rows_by_group(),
});

tensor_specs describe_grid(const arguments& given) {
  const array& values = given.input("values");
  const length channels = values.shape[values.rank() - 1];
  return {{values.type, detail::bev_pool_shape<lengths>(channels, given.integers("grid"))}};
}

const registration pooling({
    .name = "bev_pool",
    .inputs = listed_values(dependence::linear),
    .options = {grid_option()},
    .stacks_along = 1,
    .describe = describe_grid,
    .passes = over<floating_types>([]<class T>(T, const arguments& given, auto& pass) {
      const auto pool = [&](const auto& values) {
        return bev_pool(values, groups_of(given), given.sizes<4>("grid"));
      };
      pass.evaluate(pool, variable<T, 2>{"values"});
    }),
    .maps = rows_by_group(),
});

const registration lifting({
    .name = "bev_pool_v2",
    .inputs = {{"depth", data_types, {5}, dependence::linear},
               {"values", data_types, {5}, dependence::linear},
               list_input("ranks_depth"),
               list_input("ranks_feat"),
               list_input("ranks_bev")},
    .options = {grid_option()},
    .describe = describe_grid,
    .passes = over<real_types>([]<class T>(T, const arguments& given, auto& pass) {
      const auto ranks = [&](const char* name) { return read<std::int32_t, 1>(given, name); };
      const auto pool = [&](const auto& depth, const auto& values) {
        return bev_pool_v2(depth, values, ranks("ranks_depth"), ranks("ranks_feat"),
                           ranks("ranks_bev"), given.sizes<4>("grid"));
      };
      pass.evaluate(pool, variable<T, 5>{"depth"}, variable<T, 5>{"values"});
    }),
});

}  // namespace
}  // namespace strida::runtime::segment_records
