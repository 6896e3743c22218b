// Reductions over the lists that segments.cpp makes.

#include <cstdint>

#include "runtime/operators/groups/lists.hpp"

namespace strida::runtime::segment_records {
namespace {

using namespace list_records;

constexpr type_list<half, bfloat16, float, double, std::int64_t> value_types;

const input begin_input = list_input("begin");
const input members_input = list_input("members");
const std::vector<listing> rows_by_group{{"begin", "members", rows_of_first_input}};

std::vector<tensor_spec> describe_rows(const arguments& given) {
  const array& values = given.input("values");
  return {{values.type, detail::reduced_shape<lengths>(values.shape, given.input("begin").shape)}};
}

/// Calls reduce(values, lists).
template <class Pass, class Reduce, class Types = decltype(value_types)>
void reduce_groups(const arguments& given, Pass& pass, const Reduce& reduce, Types types = {}) {
  const index_lists<space> lists = given_lists(given, "begin", "members");
  types.dispatch(given.input("values").type, [&]<class T>(T) {
    pass.evaluate([&](const auto& values) { return reduce(values, lists); },
                  variable<T, 2>{"values"});
  });
}

template <class Pass>
void add_up(const arguments& given, Pass& pass) {
  reduce_groups(given, pass, [&](const auto& values, const auto& lists) {
    return given.flag("mean") ? segment_mean(values, lists) : segment_sum(values, lists);
  });
}

template <class Pass>
void take_extremes(const arguments& given, Pass& pass) {
  reduce_groups(given, pass, [&](const auto& values, const auto& lists) {
    return given.flag("least") ? segment_min(values, lists) : segment_max(values, lists);
  });
}

void find_positions(const arguments& given, forward_pass& pass) {
  reduce_groups(given, pass, [&](const auto& values, const auto& lists) {
    return given.flag("least") ? segment_argmin(values, lists) : segment_argmax(values, lists);
  });
}

const registration sums({
    .name = "segment_sum",
    .inputs = {{"values", value_types, {2}, dependence::linear, 1}, begin_input, members_input},
    .options = {{"mean", option::form::flag}},
    .stacks_along = 1,
    .describe = describe_rows,
    .forward = add_up<forward_pass>,
    .backward = add_up<backward_pass>,
    .maps = rows_by_group,
});

const registration extremes({
    .name = "segment_extreme",
    .inputs = {{"values", value_types, {2}, dependence::nonlinear, 1}, begin_input, members_input},
    .options = {{"least", option::form::flag}},
    .stacks_along = 1,
    .describe = describe_rows,
    .forward = take_extremes<forward_pass>,
    .backward = take_extremes<backward_pass>,
    .maps = rows_by_group,
});

const registration positions({
    .name = "segment_position",
    .inputs = {{"values", value_types, {2}, dependence::constant, 1}, begin_input, members_input},
    .options = {{"least", option::form::flag}},
    .stacks_along = 1,
    .describe = [](const arguments& given) -> std::vector<tensor_spec> {
      return {{type_of<std::int64_t>, describe_rows(given)[0].shape}};
    },
    .forward = find_positions,
    .maps = rows_by_group,
});

template <class Pass>
void pick(const arguments& given, Pass& pass) {
  reduce_groups(given, pass, [&](const auto& values, const auto& lists) {
    return detail::segment_pick(values, read<std::int64_t, 2>(given, "positions"), lists);
  });
}

/// After `segment_position`, it gives the extremes and all their derivatives with no other
/// reduction.
const registration picking({
    .name = "segment_pick",
    .inputs = {{"values", value_types, {2}, dependence::linear, 1},
               {"positions", {type_of<std::int64_t>}, {2}, dependence::constant, 1},
               begin_input,
               members_input},
    .stacks_along = 1,
    .describe = describe_rows,
    .forward = pick<forward_pass>,
    .backward = pick<backward_pass>,
    .maps = rows_by_group,
});

std::vector<tensor_spec> describe_grid(const arguments& given) {
  const array& values = given.input("values");
  const length channels = values.shape[values.rank() - 1];
  return {{values.type, detail::bev_pool_shape<lengths>(channels, given.integers("grid"))}};
}

template <class Pass>
void pool_rows(const arguments& given, Pass& pass) {
  reduce_groups(
      given, pass,
      [&](const auto& values, const auto& lists) {
        return bev_pool(values, lists, given.sizes<4>("grid"));
      },
      floating_types);
}

const registration pooling({
    .name = "bev_pool",
    .inputs = {{"values", floating_types, {2}, dependence::linear, 1}, begin_input, members_input},
    .options = {grid_option()},
    .stacks_along = 1,
    .describe = describe_grid,
    .forward = pool_rows<forward_pass>,
    .backward = pool_rows<backward_pass>,
    .maps = rows_by_group,
});

template <class Pass>
void lift_and_pool(const arguments& given, Pass& pass) {
  const auto ranks = [&](const char* name) { return read<std::int32_t, 1>(given, name); };
  real_types.dispatch(given.input("values").type, [&]<class T>(T) {
    pass.evaluate(
        [&](const auto& depth, const auto& values) {
          return bev_pool_v2(depth, values, ranks("ranks_depth"), ranks("ranks_feat"),
                             ranks("ranks_bev"), given.sizes<4>("grid"));
        },
        variable<T, 5>{"depth"}, variable<T, 5>{"values"});
  });
}

const registration lifting({
    .name = "bev_pool_v2",
    .inputs = {{"depth", real_types, {5}, dependence::linear},
               {"values", real_types, {5}, dependence::linear},
               list_input("ranks_depth"),
               list_input("ranks_feat"),
               list_input("ranks_bev")},
    .options = {grid_option()},
    .describe = describe_grid,
    .forward = lift_and_pool<forward_pass>,
    .backward = lift_and_pool<backward_pass>,
});

}  // namespace
}  // namespace strida::runtime::segment_records
