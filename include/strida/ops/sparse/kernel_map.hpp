#pragma once

// A kernel map lists the pairs of an input site and an output site that a window joins. A backend
// provides build_kernel_map(context, sites, window, map), which fills a reserved map and sizes any
// other itself. A context that `orders_rows` also has order_rows(context, map).

#include <strida/ops/groups/index_lists.hpp>
#include <strida/ops/sparse/window.hpp>

namespace strida::detail {

/// The site at `place` in the order of the keys, or -1s if it reaches no output of a window.
STRIDA_HOST_DEVICE inline dims<4> input_site(const site_list& inputs, int64_t place,
                                             bool takes_repeats) {
  if (inputs.keys[place] == no_key && !takes_repeats) return {-1, -1, -1, -1};
  return inputs.site(inputs.rows[place]);
}

template <class Context>
concept orders_rows = Context::orders_rows;

/// Each list is in the order of its members' sites. An input's list ends early at a member past the
/// last output, which stands for none.
template <class Space>
struct kernel_map {
  int64_t input_count = 0;
  dims<4> input_shape;
  window_rule rule;
  bool reserved = false;
  sparse_sites<Space> output = {};
  list_storage<Space> inputs_of = {};   // each output
  list_storage<Space> outputs_of = {};  // each input

  /// Neighbours are then mutual, so of `outputs_of` only the taps are stored.
  bool is_submanifold() const { return rule.kind == window_kind::submanifold; }

  template <class Context>
  void allocate_inputs(Context& context, int64_t pairs) {
    check_pairs(pairs);
    inputs_of.members = list(context, pairs);
    inputs_of.taps = list(context, rule.has_taps ? pairs : 0);
    outputs_of.taps = list(context, rule.has_taps ? pairs : 0);
    if (is_submanifold()) return;
    outputs_of.begin = list(context, input_count + 1);
    outputs_of.members = list(context, pairs);
    outputs_of.order = list(context, rule.has_taps && orders_rows<Context> ? input_count : 0);
  }

  template <class Context>
  void allocate_outputs(Context& context, const dims<4>& shape, int64_t outputs) {
    output = sparse_sites(allocate_sites(context, shape, outputs));
    inputs_of.begin = list(context, outputs + 1);
    inputs_of.order = list(context, rule.has_taps && orders_rows<Context> ? outputs : 0);
  }

  void check_pairs(int64_t pairs) const {
    if (pairs > max_sites)
      fail(rule.name, "sites", "fewer than 2^31 pairs of a site and a window", pairs);
  }

 private:
  template <class Context>
  static tensor<int32_t, 1, Space> list(Context& context, int64_t count) {
    return new_tensor<int32_t>(context, dims<1>{count});
  }
};

template <class Context, class Space>
  requires(!orders_rows<Context>)
void order_rows(Context&, kernel_map<Space>&) {}

/// A call of its own, because its workspace depends on sizes that building the map has found.
template <class Executor, class Space>
void order_kernel_map(Executor& ex, kernel_map<Space>& map) {
  if (map.rule.has_taps) executor_access::run(ex, [&](auto& context) { order_rows(context, map); });
}

template <class Executor, class Space>
kernel_map<Space> make_kernel_map(Executor& ex, const sparse_sites<Space>& sites,
                                  const window_rule& rule) {
  const site_window window(sites.shape(), rule);
  const site_list inputs = storage_access::storage(sites);
  kernel_map<Space> map = executor_access::run(ex, [&](auto& context) {
    kernel_map<Space> found{sites.size(), sites.shape(), rule};
    build_kernel_map(context, inputs, window, found);
    return found;
  });
  order_kernel_map(ex, map);
  return map;
}

template <class Executor, class Space>
void update_kernel_map(const char* operation, Executor& ex, kernel_map<Space>& map,
                       const sparse_sites<Space>& sites) {
  if (!map.reserved)
    fail(operation, "map", "one from reserve_pool_map or reserve_window_map", "another");
  check_has_sites(operation, map.output);
  if (sites.size() != map.input_count || sites.shape() != map.input_shape) {
    fail(operation, "sites", join(map.input_count, " rows on ", map.input_shape),
         join(sites.size(), " on ", sites.shape()));
  }
  const site_window window(sites.shape(), map.rule);
  const site_list inputs = storage_access::storage(sites);
  executor_access::run(ex, [&](auto& context) { build_kernel_map(context, inputs, window, map); });
  order_kernel_map(ex, map);
}

template <class Executor, class Space>
kernel_map<Space> reserve_kernel_map(const char* operation, Executor& ex,
                                     const sparse_sites<Space>& sites, const window_rule& rule,
                                     int64_t capacity) {
  const site_window window(sites.shape(), rule);
  if (capacity < 0 || capacity > max_sites)
    fail(operation, "capacity", "a number from 0 to 2^31 - 1", capacity);
  if (rule.kind == window_kind::submanifold && capacity != sites.size())
    fail(operation, "capacity", join("the ", sites.size(), " rows of the sites"), capacity);
  kernel_map<Space> map = executor_access::run(ex, [&](auto& context) {
    kernel_map<Space> room{sites.size(), sites.shape(), rule, true};
    room.allocate_inputs(context, sites.size() * window.most_outputs());
    room.allocate_outputs(context, window.shape, capacity);
    return room;
  });
  update_kernel_map(operation, ex, map, sites);
  return map;
}

}  // namespace strida::detail
