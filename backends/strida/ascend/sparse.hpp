#pragma once

// CANN has no sparse operators. Sites and maps live on the device, and are built and read through
// the host.

#include <strida/ascend/executor.hpp>
#include <strida/cpu/sparse_conv.hpp>

namespace strida::detail::ascend {

inline constexpr const char* nothing_sparse = "it has no sparse pooling or convolution";

inline site_list mirrored(host_mirror& host, site_list sites) {
  sites.coordinates = host.fetch(sites.coordinates, 4 * sites.count);
  sites.keys = host.fetch(sites.keys, sites.count);
  sites.rows = host.fetch(sites.rows, sites.count);
  return sites;
}

inline to_sparse_op mirrored(host_mirror& host, const to_sparse_op& op) {
  return {mirrored(host, op.sites)};
}
inline to_dense_op mirrored(host_mirror& host, const to_dense_op& op) {
  return {mirrored(host, op.sites)};
}

inline sparse_max_pool3d_op mirrored(host_mirror& host, sparse_max_pool3d_op op) {
  for (auto [list, count] : {std::pair{&op.inputs_of, op.outputs}, {&op.outputs_of, op.inputs}}) {
    list->begin = host.fetch(list->begin, count + 1);
    list->rows = host.fetch(list->rows, list->begin[count]);
  }
  return op;
}

inline sparse_conv_op mirrored(host_mirror& host, sparse_conv_op op) {
  for (tapped_rows* lists : {&op.inputs_of, &op.outputs_of}) {
    lists->begin = host.fetch(lists->begin, lists->count + 1);
    lists->members = host.fetch(lists->members, lists->room);
    lists->taps = host.fetch(lists->taps, lists->room);
    lists->order = nullptr;
  }
  op.packed = false;
  return op;
}

template <class T, int Rank>
void send(context& ctx, T* to, const tensor<T, Rank>& from) {
  ctx.copy(to, from.data(), from.size() * sizeof(T), copy_kind::to_device);
}

inline void send(context& ctx, const site_writer& to, const site_storage<host_space>& from) {
  send(ctx, to.coordinates, from.coordinates);
  send(ctx, to.keys, from.keys);
  send(ctx, to.rows, from.rows);
  send(ctx, to.status, from.status);
}

template <class Coordinates>
void index_sites(context& ctx, const Coordinates& coordinates, const int32_t* given,
                 const site_writer& sites) {
  host_mirror host(ctx, "make_sites", nothing_sparse);
  host.run([&](auto& cpu) {
    auto indexed = allocate_sites(cpu, sites.shape, sites.capacity);
    index_sites(cpu, host.fetch(coordinates), given != nullptr ? host.fetch(given, 1) : nullptr,
                indexed);
    send(ctx, sites, indexed);
  });
}

template <class Dense>
site_storage<space> nonzero_sites(context& ctx, const Dense& values) {
  host_mirror host(ctx, "find_sites", nothing_sparse);
  site_storage<space> sites;
  host.run([&](auto& cpu) {
    const auto found = nonzero_sites(cpu, host.fetch(values));
    sites = allocate_sites(ctx, found.shape, found.keys.size());
    send(ctx, sites, found);
  });
  return sites;
}

inline void link_window(context& ctx, const site_list& inputs, const site_window& window,
                        link_storage<space>& map) {
  host_mirror host(ctx, map.rule.name, nothing_sparse);
  host.run([&](auto& cpu) {
    const auto size_like = [&](auto& context, auto& links, const auto& model) {
      links.allocate_inputs(context, model.inputs_of.rows.size());
      links.allocate_outputs(context, window.shape, model.output.size());
    };
    link_storage<host_space> linked{map.input_count, map.input_shape, map.rule, map.has_taps,
                                    map.reserved};
    if (map.reserved) size_like(cpu, linked, map);
    link_window(cpu, mirrored(host, inputs), window, linked);
    if (!map.reserved) size_like(ctx, map, linked);
    send(ctx, storage_access::storage(map.output), storage_access::storage(linked.output));
    for (auto [to, from] :
         {std::pair{&map.inputs_of, &linked.inputs_of}, {&map.outputs_of, &linked.outputs_of}}) {
      send(ctx, to->begin.data(), from->begin);
      send(ctx, to->rows.data(), from->rows);
      send(ctx, to->taps.data(), from->taps);
    }
  });
}

inline void link_sites(context& ctx, const site_list& inputs, const site_window& window,
                       link_storage<space>& map) {
  link_window(ctx, inputs, window, map);
}

}  // namespace strida::detail::ascend
