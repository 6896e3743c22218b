#pragma once

// What pool maps and window maps hold, and how they are made. A backend provides
//   link_sites(context, sites, window, storage)     which pairs a window joins, and their taps
//   link_window(context, sites, window, storage)    all that a convolution needs, for every kind
// Both fill a reserved `link_storage`, and size any other themselves. A context that `orders_rows`
// also has order_rows(context, storage).

#include <strida/ops/groups/index_lists.hpp>
#include <strida/ops/sparse/window.hpp>

namespace strida::detail {

/// Row r has the neighbours rows[begin[r]] up to rows[begin[r + 1]], in the order of their sites.
/// An input's list ends early at a row past the last output, which a capacity has cut off.
struct neighbours {
  const int32_t* begin;
  const int32_t* rows;
};

template <class Space>
struct neighbour_storage {
  tensor<int32_t, 1, Space> begin;
  tensor<int32_t, 1, Space> rows;
  tensor<int32_t, 1, Space> taps;   // in a window map
  tensor<int32_t, 1, Space> order;  // likewise, if the backend's kernels gain from one

  operator neighbours() const { return {begin.data(), rows.data()}; }
  index_lists<Space> lists() const { return {begin.view(), rows.view()}; }
};

template <class Context>
concept orders_rows = Context::orders_rows;

template <class Space>
struct link_storage {
  int64_t input_count = 0;
  dims<4> input_shape;
  window_rule rule;
  bool has_taps = false;
  bool reserved = false;
  sparse_sites<Space> output = {};
  neighbour_storage<Space> inputs_of = {};   // each output
  neighbour_storage<Space> outputs_of = {};  // each input

  /// Neighbours are then mutual, so of `outputs_of` only the taps are stored.
  bool is_submanifold() const { return rule.kind == window_kind::submanifold; }

  /// `pairs` is the length of both lists of neighbours.
  template <class Context>
  void allocate_inputs(Context& context, int64_t pairs) {
    check_pairs(pairs);
    inputs_of.rows = list(context, pairs);
    inputs_of.taps = list(context, has_taps ? pairs : 0);
    outputs_of.taps = list(context, has_taps ? pairs : 0);
    if (is_submanifold()) return;
    outputs_of.begin = list(context, input_count + 1);
    outputs_of.rows = list(context, pairs);
    outputs_of.order = list(context, has_taps && orders_rows<Context> ? input_count : 0);
  }

  template <class Context>
  void allocate_outputs(Context& context, const dims<4>& shape, int64_t outputs) {
    output = sparse_sites(allocate_sites(context, shape, outputs));
    inputs_of.begin = list(context, outputs + 1);
    inputs_of.order = list(context, has_taps && orders_rows<Context> ? outputs : 0);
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
void order_rows(Context&, link_storage<Space>&) {}

struct without_taps {
  static constexpr bool has_taps = false;
  static constexpr const char* reserve = "reserve_pool_map";
  static constexpr const char* update = "update_pool_map";

  template <class... Arguments>
  static void link(Arguments&... arguments) {
    link_sites(arguments...);
  }
};

struct with_taps {
  static constexpr bool has_taps = true;
  static constexpr const char* reserve = "reserve_window_map";
  static constexpr const char* update = "update_window_map";

  template <class... Arguments>
  static void link(Arguments&... arguments) {
    link_window(arguments...);
  }
};

/// A call of its own, because its workspace depends on sizes that linking has found.
template <class Form, class Executor, class Space>
void order_links(Executor& ex, link_storage<Space>& links) {
  if constexpr (Form::has_taps)
    executor_access::run(ex, [&](auto& context) { order_rows(context, links); });
}

template <class Form, class Executor, class Space>
link_storage<Space> make_links(Executor& ex, const sparse_sites<Space>& sites,
                               const window_rule& rule) {
  const site_window window(sites.shape(), rule);
  const site_list inputs = storage_access::storage(sites);
  link_storage<Space> links = executor_access::run(ex, [&](auto& context) {
    link_storage<Space> found{sites.size(), sites.shape(), rule, Form::has_taps};
    Form::link(context, inputs, window, found);
    return found;
  });
  order_links<Form>(ex, links);
  return links;
}

template <class Form, class Executor, class Space>
void update_links(Executor& ex, link_storage<Space>& links, const sparse_sites<Space>& sites) {
  if (!links.reserved) fail(Form::update, "map", join("one from ", Form::reserve), "another");
  check_has_sites(Form::update, links.output);
  if (sites.size() != links.input_count || sites.shape() != links.input_shape) {
    fail(Form::update, "sites", join(links.input_count, " rows on ", links.input_shape),
         join(sites.size(), " on ", sites.shape()));
  }
  const site_window window(sites.shape(), links.rule);
  const site_list inputs = storage_access::storage(sites);
  executor_access::run(ex, [&](auto& context) { Form::link(context, inputs, window, links); });
  order_links<Form>(ex, links);
}

template <class Form, class Executor, class Space>
link_storage<Space> reserve_links(Executor& ex, const sparse_sites<Space>& sites,
                                  const window_rule& rule, int64_t capacity) {
  const site_window window(sites.shape(), rule);
  if (capacity < 0 || capacity > max_sites)
    fail(Form::reserve, "capacity", "a number from 0 to 2^31 - 1", capacity);
  if (rule.kind == window_kind::submanifold && capacity != sites.size())
    fail(Form::reserve, "capacity", join("the ", sites.size(), " rows of the sites"), capacity);
  link_storage<Space> links = executor_access::run(ex, [&](auto& context) {
    link_storage<Space> room{sites.size(), sites.shape(), rule, Form::has_taps, true};
    room.allocate_inputs(context, sites.size() * window.most_outputs());
    room.allocate_outputs(context, window.shape, capacity);
    return room;
  });
  update_links<Form>(ex, links, sites);
  return links;
}

}  // namespace strida::detail
