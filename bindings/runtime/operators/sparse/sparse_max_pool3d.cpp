#include <cstdint>
#include <strida/ops/sparse/sparse_avg_pool3d.hpp>

#include "runtime/operators/sparse/sparse.hpp"

namespace strida::runtime::sparse_pool_records {
namespace {

using namespace sparse;

constexpr const char* title = "sparse_max_pool3d";

tensor_specs describe_map(const arguments& given) {
  const length outputs = up_to_one_per_tap(given);
  const length pairs = up_to_one_per_tap(given);
  return {{type_of<std::int64_t>, {outputs, 4}},
          {index_type, {outputs + 1}},
          {index_type, {pairs}},
          {index_type, {given.shape("sites")[0] + 1}},
          {index_type, {pairs}},
          {type_of<std::int64_t>, {4}}};
}

void make_map(const arguments& given, forward_pass& pass) {
  const pool_map_options window{given.sizes<3>("kernel"),  given.sizes<3>("stride"),
                                given.sizes<3>("padding"), given.sizes<3>("dilation"),
                                given.flag("ceil_mode"),   given.flag("same_padding")};
  executor& ex = pass.start();
  const auto sites = given_sites(given, ex);
  const auto map = make_pool_map(ex, sites, window);
  ex.synchronize();
  pass.store(0, map.output().coordinates());
  store_lists(pass, 1, map.inputs_of());
  store_lists(pass, 3, map.outputs_of());
  store_grid(pass, 5, map.output().shape());
}

const window_rules<pool_map_options> rules;

const registration map({
    .name = "pool_map",
    .title = title,
    .inputs = {{"sites", key_types, {2}}},
    .options = {grid_option(), rules.kernel, rules.stride, rules.padding, rules.dilation,
                with_default(optional(flag_option("ceil_mode")), pool_map_options{}.ceil_mode),
                with_default(optional(flag_option("same_padding")),
                             pool_map_options{}.same_padding)},
    .results = {"pooled_sites", "inputs_begin", "inputs", "outputs_begin", "outputs",
                "pooled_grid"},
    .describe = describe_map,
    .passes = {make_map},
});

tensor_specs describe_pooled(const arguments& given) {
  const array& values = given.input("values");
  return {{values.type, detail::reduced_shape<lengths>(values.shape, given.shape("inputs_begin"))}};
}

std::vector<input> pool_inputs(dependence role) {
  return {{"values", data_types, {2}, role, 1},
          list_input("inputs_begin"),
          list_input("inputs"),
          list_input("outputs_begin"),
          list_input("outputs")};
}

const std::vector<listing> pool_listings{{"inputs_begin", "inputs", rows_of_first_input},
                                         {"outputs_begin", "outputs", number_of_outputs}};

const name_pairs directions{{"inputs_begin", "outputs_begin"}, {"inputs", "outputs"}};

/// Evaluates reduce(values, inputs_of, outputs_of).
template <class T, class Pass, class Reduce>
void pool(const arguments& given, Pass& pass, const Reduce& reduce) {
  const index_lists<space> inputs_of = given_lists(given, "inputs_begin", "inputs");
  const index_lists<space> outputs_of = given_lists(given, "outputs_begin", "outputs");
  pass.evaluate([&](const auto& values) { return reduce(values, inputs_of, outputs_of); },
                variable<T, 2>{"values"});
}

const registration maxima({
    .name = "pool_maxima",
    .title = title,
    .inputs = pool_inputs(dependence::nonlinear),
    .options = {with_default(optional(flag_option("floor_at_zero")),
                             sparse_max_pool3d_options{}.floor_at_zero)},
    .stacks_along = 1,
    .describe = describe_pooled,
    .passes = over<floating_types>([]<class T>(T, const arguments& given, auto& pass) {
      const sparse_max_pool3d_options options{.floor_at_zero = given.flag("floor_at_zero")};
      pool<T>(given, pass,
              [&](const auto&... operands) { return sparse_max_pool3d(operands..., options); });
    }),
    .maps = pool_listings,
    .opposites = directions,
});

const registration means({
    .name = "pool_means",
    .title = detail::sparse_avg_pool3d_op<space>::name,
    .inputs = pool_inputs(dependence::linear),
    .stacks_along = 1,
    .describe = describe_pooled,
    .passes = over<floating_types>([]<class T>(T, const arguments& given, auto& pass) {
      pool<T>(given, pass,
              [](const auto&... operands) { return detail::sparse_avg_pool3d(operands...); });
    }),
    .maps = pool_listings,
    .opposites = directions,
});

}  // namespace
}  // namespace strida::runtime::sparse_pool_records
