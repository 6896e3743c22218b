#include <cstdint>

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
  pass.store(1, map.inputs_of().begin);
  pass.store(2, map.inputs_of().members);
  pass.store(3, map.outputs_of().begin);
  pass.store(4, map.outputs_of().members);
  store_grid(pass, 5, map.output().shape());
}

const registration map({
    .name = "pool_map",
    .title = title,
    .inputs = {{"sites", coordinate_types, {2}}},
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

std::vector<tensor_spec> describe_maxima(const arguments& given) {
  const array& values = given.input("values");
  return {{values.type, {given.input("inputs_begin").shape[0] - 1, values.shape[1]}}};
}

template <class Pass>
void pool(const arguments& given, Pass& pass) {
  const auto list = [&](const char* name) { return read<std::int32_t, 1>(given, name); };
  const index_lists<space> inputs_of{list("inputs_begin"), list("inputs")};
  const index_lists<space> outputs_of{list("outputs_begin"), list("outputs")};
  const sparse_max_pool3d_options options{.floor_at_zero = given.flag("floor_at_zero")};
  floating_types.dispatch(given.input("values").type, [&]<class T>(T) {
    pass.evaluate(
        [&](const auto& values) {
          return sparse_max_pool3d(values, inputs_of, outputs_of, options);
        },
        variable<T, 2>{"values"});
  });
}

const registration maxima({
    .name = "pool_maxima",
    .title = title,
    .inputs = {{"values", floating_types, {2}, dependence::nonlinear, 1},
               {"inputs_begin", {index_type}, {1}},
               {"inputs", {index_type}, {1}},
               {"outputs_begin", {index_type}, {1}},
               {"outputs", {index_type}, {1}}},
    .options = {{.name = "floor_at_zero", .kind = option::form::flag, .optional = true}},
    .stacks_along = 1,
    .describe = describe_maxima,
    .forward = pool<forward_pass>,
    .backward = pool<backward_pass>,
    .maps = {{"inputs_begin", "inputs", rows_of_first_input},
             {"outputs_begin", "outputs", number_of_outputs}},
});

}  // namespace
}  // namespace strida::runtime::sparse_pool_records
