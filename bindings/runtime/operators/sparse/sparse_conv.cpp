#include <cstdint>
#include <limits>
#include <string>

#include "runtime/operators/sparse/sparse.hpp"

namespace strida::runtime::sparse_conv_records {
namespace {

using namespace sparse;

constexpr const char* title = "sparse_conv";

constexpr type_list<half, bfloat16, float> inference_types;

const window_rules<window_options> rules;
const option repeats_option =
    with_default(optional(flag_option("allow_repeats")), site_options{}.allow_repeats);

/// Adds the specs of one direction of a map.
void describe_lists(const arguments& given, length count, length pairs, tensor_specs& results) {
  for (const length size : {count + 1, pairs, pairs, given.unknown_length({count})})
    results.push_back({index_type, {size}});
}

void store_with_taps(forward_pass& pass, int first, const index_lists<space>& lists) {
  store_lists(pass, first, lists);
  pass.store(first + 2, lists.taps);
  pass.store(first + 3, lists.order);
}

window_map<space> map_of(const arguments& given, executor& ex, const window_options& window) {
  const auto sites = given_sites(given, ex, {given.flag("allow_repeats")});
  auto map = make_window_map(ex, sites, window);
  ex.synchronize();
  return map;
}

/// A record's options: one for its grid, then those that `window_of` reads, and then any others.
std::vector<option> with_window(const option& grid, const auto&... others) {
  const window_options defaults{};
  return {grid,
          rules.kernel,
          rules.stride,
          rules.padding,
          rules.dilation,
          with_default(flag_option("transposed"), defaults.kind == window_kind::transposed),
          with_default(per_spatial_axis("output_padding", 0), defaults.output_padding),
          others...};
}

window_options window_of(const arguments& given) {
  return {given.sizes<3>("kernel"),
          given.sizes<3>("stride"),
          given.sizes<3>("padding"),
          given.sizes<3>("dilation"),
          given.flag("transposed") ? window_kind::transposed : window_kind::regular,
          given.sizes<3>("output_padding")};
}

tensor_specs describe_window_map(const arguments& given) {
  const length outputs = up_to_one_per_tap(given);
  const length pairs = up_to_one_per_tap(given);
  tensor_specs results{{index_type, {outputs, 4}}, {type_of<std::int64_t>, {4}}};
  describe_lists(given, outputs, pairs, results);
  describe_lists(given, given.shape("sites")[0], pairs, results);
  return results;
}

void make_windows(const arguments& given, forward_pass& pass) {
  const auto map = map_of(given, pass.start(), window_of(given));
  const dims<4>& grid = map.output().shape();
  if (std::max({grid[0], grid[1], grid[2], grid[3]}) > std::numeric_limits<std::int32_t>::max())
    given.fail("grid", "an output whose coordinates fit in int32", to_string(grid));
  pass.store(0, cast<std::int32_t>(map.output().coordinates()));
  store_grid(pass, 1, grid);
  store_with_taps(pass, 2, map.inputs_of());
  store_with_taps(pass, 6, map.outputs_of());
}

const registration windows({
    .name = "window_map",
    .title = title,
    .inputs = {{"sites", key_types, {2}}},
    .options = with_window(grid_option(), repeats_option),
    .results = {"output_sites", "output_grid", "inputs_begin", "inputs", "input_taps",
                "output_order", "outputs_begin", "outputs", "output_taps", "input_order"},
    .describe = describe_window_map,
    .passes = {make_windows},
});

tensor_specs describe_extents(const arguments& given) {
  const detail::window_rule rule = detail::rule_of(window_of(given));
  tensor_specs results;
  for (int axis = 0; axis < 3; ++axis) {
    const length extent = detail::window_extent(given.integers("extents")[axis],
                                                length(rule.padding[axis]) * 2, rule, axis);
    results.push_back({index_type, {extent, 0}});
  }
  return results;
}

void give_extents(const arguments& given, forward_pass& pass) {
  const dims<3> extents = given.sizes<3>("extents");
  const detail::site_window window({1, extents[0], extents[1], extents[2]},
                                   detail::rule_of(window_of(given)));
  for (int axis = 0; axis < 3; ++axis)
    pass.store(axis, detail::dense_view<space, const std::int32_t>(
                         nullptr, dims<2>{window.shape[axis + 1], 0}));
}

/// The extents of `window_map`'s output grid, as the lengths of three empty arrays. A graph can
/// take sizes from those, and not from the data of `output_grid`. The sites only name the device.
const registration output_extents({
    .name = "window_extents",
    .title = title,
    .inputs = {{"sites", key_types, {2}}},
    .options = with_window(computed(per_spatial_axis("extents", 0))),
    .results = {"depth", "height", "width"},
    .describe = describe_extents,
    .passes = {give_extents},
});

tensor_specs describe_submanifold_map(const arguments& given) {
  const length pairs = up_to_one_per_tap(given);
  tensor_specs results;
  describe_lists(given, given.shape("sites")[0], pairs, results);
  results.push_back({index_type, {pairs}});
  return results;
}

void make_neighbours(const arguments& given, forward_pass& pass) {
  const auto map = map_of(given, pass.start(),
                          {.kernel_size = given.sizes<3>("kernel"),
                           .dilation = given.sizes<3>("dilation"),
                           .kind = window_kind::submanifold});
  store_with_taps(pass, 0, map.inputs_of());
  pass.store(4, map.outputs_of().taps);
}

/// Both directions share all but the taps.
const registration neighbours({
    .name = "submanifold_map",
    .title = title,
    .inputs = {{"sites", key_types, {2}}},
    .options = {grid_option(), rules.kernel, rules.dilation, repeats_option},
    .results = {"inputs_begin", "inputs", "input_taps", "output_order", "output_taps"},
    .describe = describe_submanifold_map,
    .passes = {make_neighbours},
    .also_serves = {{"outputs_begin", "inputs_begin"},
                    {"outputs", "inputs"},
                    {"input_order", "output_order"}},
});

tensor_specs describe_convolution(const arguments& given) {
  return {{given.input("features").type,
           detail::sparse_conv_shape<lengths>(given.shape("weight"), given.shape("inputs_begin"))}};
}

window_links<space> given_map(const arguments& given) {
  const auto list = [&](const char* name) { return read<std::int32_t, 1>(given, name); };
  return {given.sizes<3>("kernel"),
          {list("inputs_begin"), list("inputs"), list("input_taps"), list("output_order")},
          {list("outputs_begin"), list("outputs"), list("output_taps"), list("input_order")}};
}

length number_of_taps(const arguments& given) {
  const std::vector<length>& kernel = given.integers("kernel");
  return kernel[0] * kernel[1] * kernel[2];
}

/// The features, the weight, a map's two directions, and then any others.
std::vector<input> convolution_inputs(dependence role, const auto&... others) {
  return {{"features", data_types, {2}, role},
          {"weight", data_types, {5}, role},
          list_input("inputs_begin"),
          list_input("inputs"),
          list_input("input_taps"),
          list_input("output_order"),
          list_input("outputs_begin"),
          list_input("outputs"),
          list_input("output_taps"),
          list_input("input_order"),
          others...};
}

const std::vector<listing> both_directions{{"inputs_begin", "inputs", rows_of_first_input},
                                           {"inputs_begin", "input_taps", number_of_taps},
                                           {nullptr, "output_order", number_of_outputs},
                                           {"outputs_begin", "outputs", number_of_outputs},
                                           {"outputs_begin", "output_taps", number_of_taps},
                                           {nullptr, "input_order", rows_of_first_input}};

const name_pairs opposite_directions{{"inputs_begin", "outputs_begin"},
                                     {"inputs", "outputs"},
                                     {"input_taps", "output_taps"},
                                     {"output_order", "input_order"}};

const registration convolution({
    .name = "sparse_conv",
    .inputs = convolution_inputs(dependence::linear),
    .options = {rules.kernel},
    .describe = describe_convolution,
    .passes = over<floating_types>([]<class T>(T, const arguments& given, auto& pass) {
      const window_links<space> map = given_map(given);
      pass.evaluate([&](const auto&... operands) { return sparse_conv(operands..., map); },
                    variable<T, 2>{"features"}, variable<T, 5>{"weight"});
    }),
    .maps = both_directions,
    .opposites = opposite_directions,
});

/// A layer at inference: the convolution, times a scale, plus a shift, and rectified if it is
/// asked.
const registration folded_convolution({
    .name = "sparse_conv_folded",
    .title = title,
    .inputs = convolution_inputs(dependence::nonlinear,
                                 input{"scale", {type_of<float>}, {1}, dependence::nonlinear},
                                 input{"shift", {type_of<float>}, {1}, dependence::nonlinear}),
    .options = {rules.kernel, selector(flag_option("relu"))},
    .describe = describe_convolution,
    .passes = over<inference_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      const auto sums =
          sparse_conv(read<T, 2>(given, "features"), read<T, 5>(given, "weight"), given_map(given));
      const auto by_channel = [&](const char* name) {
        const auto values = read<float, 1>(given, name);
        detail::check_same_shape(title, name, values.shape(), dims<1>{sums.shape()[1]});
        return values;
      };
      const auto layer = maximum(sums * by_channel("scale") + by_channel("shift"),
                                 given.flag("relu") ? 0 : -detail::infinity<float>);
      const auto out = pass.output<T>(0, sums.shape());
      assign(pass.start(), out, layer);
    }),
    .refuses_gradients = true,
    .maps = both_directions,
    .opposites = opposite_directions,
});

const axis_order channels_first{0, 4, 1, 2, 3};
const option planes_option =
    selector({.name = "planes", .kind = option::form::flag, .result_order = channels_first});

tensor_specs describe_dense(const arguments& given) {
  const array& values = given.input("values");
  return {{values.type, detail::to_dense_shape<lengths>(values.shape, given.integers("grid")),
           given.flag("planes") ? channels_first : axis_order{}}};
}

/// The result is (N, D, H, W, C). With `planes`, its memory is that of (N, C, D, H, W).
const registration dense({
    .name = "to_dense",
    .inputs = {{"values", data_types, {2}, dependence::linear, -1}, {"sites", key_types, {2}}},
    .options = {grid_option(), planes_option, repeats_option},
    .stacks_along = -1,
    .describe = describe_dense,
    .passes = over<floating_types>([]<class T>(T, const arguments& given, auto& pass) {
      const auto sites = given_sites(given, pass.start(), {given.flag("allow_repeats")});
      pass.start().synchronize();
      pass.evaluate([&](const auto& values) { return to_dense(values, sites); },
                    variable<T, 2>{"values"});
    }),
});

}  // namespace
}  // namespace strida::runtime::sparse_conv_records
