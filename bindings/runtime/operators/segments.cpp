#include <cstdint>

#include "runtime/passes.hpp"

namespace strida::runtime::segment_records {
namespace {

constexpr type_list<std::int32_t, std::int64_t> key_types;
constexpr element_type index_type = type_of<std::int32_t>;

const input begin_input{"begin", {index_type}, {1}};
const input members_input{"members", {index_type}, {1}};
const std::vector<listing> rows_by_group{{"begin", "members", rows_of_first_input}};
const option grid_option{
    .name = "grid", .kind = option::form::integers, .least = 0, .count = 4, .computed = true};

index_lists<space> given_lists(const arguments& given) {
  return {read<std::int32_t, 1>(given, "begin"), read<std::int32_t, 1>(given, "members")};
}

template <class Index>
void store_segments(forward_pass& pass, const Index& index, std::int64_t count) {
  const auto groups = make_segments(pass.start(), index, count);
  pass.store(0, groups.lists().begin);
  pass.store(1, groups.lists().members);
}

const registration grouping({
    .name = "segments",
    .inputs = {{"index", key_types, {1}}},
    .options = {{.name = "count", .kind = option::form::integer, .least = 0}},
    .results = {"begin", "members"},
    .describe = [](const arguments& given) -> std::vector<blueprint> {
      return {{index_type, {given.integer("count") + 1}}, {index_type, given.input("index").shape}};
    },
    .forward =
        [](const arguments& given, forward_pass& pass) {
          key_types.dispatch(given.input("index").type, [&]<class T>(T) {
            store_segments(pass, read<T, 1>(given, "index"), given.integer("count").number());
          });
        },
});

const registration bev_grouping({
    .name = "bev_segments",
    .inputs = {{"coords", key_types, {2}}},
    .options = {grid_option},
    .results = {"begin", "members"},
    .describe = [](const arguments& given) -> std::vector<blueprint> {
      const std::vector<length>& grid = given.integers("grid");
      return {{index_type, {grid[0] * grid[1] * grid[2] * grid[3] + 1}},
              {index_type, {given.input("coords").shape[0]}}};
    },
    .forward =
        [](const arguments& given, forward_pass& pass) {
          const dims<4> grid = given.sizes<4>("grid");
          key_types.dispatch(given.input("coords").type, [&]<class T>(T) {
            const auto cells = bev_cells(read<T, 2>(given, "coords"), grid);
            store_segments(pass, cells, grid[0] * grid[1] * grid[2] * grid[3]);
          });
        },
});

std::vector<blueprint> describe_rows(const arguments& given) {
  const array& values = given.input("values");
  return {{values.type, {given.input("begin").shape[0] - 1, values.shape[1]}}};
}

/// Calls reduce(values, lists).
template <class Pass, class Reduce>
void reduce_groups(const arguments& given, Pass& pass, const Reduce& reduce) {
  const index_lists<space> lists = given_lists(given);
  floating_types.dispatch(given.input("values").type, [&]<class T>(T) {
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
    .inputs = {{"values", floating_types, {2}, dependence::linear, 1}, begin_input, members_input},
    .options = {{"mean", option::form::flag}},
    .stacks_along = 1,
    .describe = describe_rows,
    .forward = add_up<forward_pass>,
    .backward = add_up<backward_pass>,
    .maps = rows_by_group,
});

const registration extremes({
    .name = "segment_extreme",
    .inputs = {{"values", floating_types, {2}, dependence::nonlinear, 1},
               begin_input,
               members_input},
    .options = {{"least", option::form::flag}},
    .stacks_along = 1,
    .describe = describe_rows,
    .forward = take_extremes<forward_pass>,
    .backward = take_extremes<backward_pass>,
    .maps = rows_by_group,
});

const registration positions({
    .name = "segment_position",
    .inputs = {{"values", floating_types, {2}, dependence::constant, 1},
               begin_input,
               members_input},
    .options = {{"least", option::form::flag}},
    .stacks_along = 1,
    .describe = [](const arguments& given) -> std::vector<blueprint> {
      return {{type_of<std::int64_t>, describe_rows(given)[0].shape}};
    },
    .forward = find_positions,
    .maps = rows_by_group,
});

std::vector<blueprint> describe_grid(const arguments& given) {
  const array& values = given.input("values");
  const std::vector<length>& grid = given.integers("grid");
  return {{values.type, {grid[0], values.shape[values.rank() - 1], grid[1], grid[2], grid[3]}}};
}

template <class Pass>
void pool_rows(const arguments& given, Pass& pass) {
  reduce_groups(given, pass, [&](const auto& values, const auto& lists) {
    return bev_pool(values, lists, given.sizes<4>("grid"));
  });
}

const registration pooling({
    .name = "bev_pool",
    .inputs = {{"values", floating_types, {2}, dependence::linear, 1}, begin_input, members_input},
    .options = {grid_option},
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
               {"ranks_depth", {index_type}, {1}},
               {"ranks_feat", {index_type}, {1}},
               {"ranks_bev", {index_type}, {1}}},
    .options = {grid_option},
    .describe = describe_grid,
    .forward = lift_and_pool<forward_pass>,
    .backward = lift_and_pool<backward_pass>,
});

}  // namespace
}  // namespace strida::runtime::segment_records
