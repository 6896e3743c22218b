#include <cstdint>
#include <strida/ops/sparse/sparse_avg_pool3d.hpp>

#include "runtime/operators/sparse/sparse.hpp"

namespace strida::runtime::sparse_pool_records {
namespace {

using namespace sparse;

const char* title(const arguments&) { return "sparse_max_pool3d"; }

std::vector<tensor_spec> describe_map(const arguments& given) {
  const length outputs = given.unknown_length();
  const length pairs = given.unknown_length();
  return {{type_of<std::int64_t>, {outputs, 4}},
          {index_type, {outputs + 1}},
          {index_type, {pairs}},
          {index_type, {given.input("sites").shape[0] + 1}},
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

const registration map({
    .name = "pool_map",
    .title = title,
    .inputs = {{"sites", key_types, {2}}},
    .options = {grid_option(),
                per_spatial_axis("kernel", 1),
                per_spatial_axis("stride", 1),
                per_spatial_axis("padding", 0),
                per_spatial_axis("dilation", 1),
                {.name = "ceil_mode", .kind = option::form::flag, .optional = true},
                {.name = "same_padding", .kind = option::form::flag, .optional = true}},
    .results = {"pooled_sites", "inputs_begin", "inputs", "outputs_begin", "outputs",
                "pooled_grid"},
    .describe = describe_map,
    .forward = make_map,
});

std::vector<tensor_spec> describe_pooled(const arguments& given) {
  const array& values = given.input("values");
  return {{values.type,
           detail::reduced_shape<lengths>(values.shape, given.input("inputs_begin").shape)}};
}

std::vector<input> pool_inputs(dependence role) {
  return {{"values", floating_types, {2}, role, 1},
          list_input("inputs_begin"),
          list_input("inputs"),
          list_input("outputs_begin"),
          list_input("outputs")};
}

const std::vector<listing> both_directions{{"inputs_begin", "inputs", rows_of_first_input},
                                           {"outputs_begin", "outputs", number_of_outputs}};

/// Calls reduce(values, inputs_of, outputs_of).
template <class Pass, class Reduce>
void pool(const arguments& given, Pass& pass, const Reduce& reduce) {
  const index_lists<space> inputs_of = given_lists(given, "inputs_begin", "inputs");
  const index_lists<space> outputs_of = given_lists(given, "outputs_begin", "outputs");
  floating_types.dispatch(given.input("values").type, [&]<class T>(T) {
    pass.evaluate([&](const auto& values) { return reduce(values, inputs_of, outputs_of); },
                  variable<T, 2>{"values"});
  });
}

template <class Pass>
void take_maxima(const arguments& given, Pass& pass) {
  pool(given, pass, [&](const auto&... operands) {
    return sparse_max_pool3d(operands..., {.floor_at_zero = given.flag("floor_at_zero")});
  });
}

template <class Pass>
void take_means(const arguments& given, Pass& pass) {
  pool(given, pass, [](const auto&... operands) { return detail::sparse_avg_pool3d(operands...); });
}

const registration maxima({
    .name = "pool_maxima",
    .title = title,
    .inputs = pool_inputs(dependence::nonlinear),
    .options = {{.name = "floor_at_zero", .kind = option::form::flag, .optional = true}},
    .stacks_along = 1,
    .describe = describe_pooled,
    .forward = take_maxima<forward_pass>,
    .backward = take_maxima<backward_pass>,
    .maps = both_directions,
});

const registration means({
    .name = "pool_means",
    .title = [](const arguments&) { return detail::sparse_avg_pool3d_op<space>::name; },
    .inputs = pool_inputs(dependence::linear),
    .stacks_along = 1,
    .describe = describe_pooled,
    .forward = take_means<forward_pass>,
    .backward = take_means<backward_pass>,
    .maps = both_directions,
});

}  // namespace
}  // namespace strida::runtime::sparse_pool_records
