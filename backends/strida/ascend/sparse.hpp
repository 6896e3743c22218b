#pragma once

// CANN has no sparse operators. Sites and maps live on the device, and are built and read through
// the host.

#include <strida/ascend/segments.hpp>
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
  return {{}, mirrored(host, op.sites)};
}
inline to_dense_op mirrored(host_mirror& host, const to_dense_op& op) {
  return {{}, mirrored(host, op.sites)};
}

inline sparse_max_pool3d_op<host_space> mirrored(host_mirror& host,
                                                 const sparse_max_pool3d_op<space>& op) {
  return {{}, op.options, mirrored(host, op.inputs_of), mirrored(host, op.outputs_of)};
}

inline sparse_conv_op<host_space> mirrored(host_mirror& host, const sparse_conv_op<space>& op) {
  return {{}, mirrored(host, op.inputs_of), mirrored(host, op.outputs_of), false, op.groups};
}

template <class T, int Rank>
void send(context& ctx, T* to, const tensor<T, Rank>& from) {
  ctx.copy(to, from.data(), bytes_of<T>(from.size()), copy_kind::to_device);
}

inline void send(context& ctx, const site_writer& to, const site_storage<host_space>& from) {
  send(ctx, to.coordinates, from.coordinates);
  send(ctx, to.keys, from.keys);
  send(ctx, to.rows, from.rows);
  send(ctx, to.status, from.status);
}

inline void send(context& ctx, list_storage<space>& to, const list_storage<host_space>& from) {
  send(ctx, to.begin.data(), from.begin);
  send(ctx, to.members.data(), from.members);
  send(ctx, to.taps.data(), from.taps);
}

template <class Coordinates>
void index_sites(context& ctx, const Coordinates& coordinates, const int32_t* given,
                 const site_writer& sites) {
  host_mirror host(ctx, "make_sites", nothing_sparse);
  host.run([&](auto& cpu) {
    auto indexed = allocate_sites(cpu, sites.shape, sites.capacity);
    indexed.options.allow_repeats = sites.allows_repeats;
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

inline void build_kernel_map(context& ctx, const site_list& inputs, const site_window& window,
                             kernel_map<space>& map) {
  host_mirror host(ctx, map.rule.name, nothing_sparse);
  host.run([&](auto& cpu) {
    const auto size_like = [&](auto& context, auto& sized, const auto& model) {
      sized.allocate_inputs(context, model.inputs_of.members.size());
      sized.allocate_outputs(context, window.shape, model.output.size());
    };
    kernel_map<host_space> built{map.input_count, map.input_shape, map.rule, map.reserved};
    if (map.reserved) size_like(cpu, built, map);
    build_kernel_map(cpu, mirrored(host, inputs), window, built);
    if (!map.reserved) size_like(ctx, map, built);
    send(ctx, storage_access::storage(map.output), storage_access::storage(built.output));
    send(ctx, map.inputs_of, built.inputs_of);
    send(ctx, map.outputs_of, built.outputs_of);
  });
}

}  // namespace strida::detail::ascend
