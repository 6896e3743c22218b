#pragma once

// Segments live on the device, and are built and read through the host.

#include <strida/ascend/executor.hpp>
#include <strida/cpu/segments.hpp>

namespace strida::detail::ascend {

/// Without their order, which the CPU does not use.
inline index_lists<host_space> mirrored(host_mirror& host, const index_lists<space>& lists) {
  return {host.fetch(lists.begin), host.fetch(lists.members), host.fetch(lists.taps)};
}

inline capped_lists<host_space> mirrored(host_mirror& host, const capped_lists<space>& lists) {
  return {mirrored(host, static_cast<const index_lists<space>&>(lists)), lists.most};
}

inline segment_sum_op<host_space> mirrored(host_mirror& host, const segment_sum_op<space>& op) {
  return {{}, op.name, mirrored(host, op.lists), op.averages};
}

template <bool Position>
segment_extreme_op<host_space, Position> mirrored(host_mirror& host,
                                                  const segment_extreme_op<space, Position>& op) {
  return {{}, op.name, mirrored(host, op.lists), op.least};
}

template <class Real>
segment_pick_op<host_space, Real> mirrored(host_mirror& host,
                                           const segment_pick_op<space, Real>& op) {
  return {{}, mirrored(host, op.lists)};
}

inline segment_gather_op<host_space> mirrored(host_mirror& host,
                                              const segment_gather_op<space>& op) {
  return {{}, mirrored(host, op.lists)};
}

inline number_members_op<host_space> mirrored(host_mirror& host,
                                              const number_members_op<space>& op) {
  return {{}, op.name, mirrored(host, op.lists), op.wanted};
}

template <class Index>
row_keys mirrored_as(host_mirror& host, const row_keys& keys) {
  const view<const Index, 1, space> index({}, static_cast<const Index*>(keys.data),
                                          dims<1>{keys.rows}, dims<1>{keys.stride});
  return {keys, host.fetch(index), keys.drops, keys.sorted};
}

inline row_keys mirrored(host_mirror& host, const row_keys& keys) {
  return keys.wide ? mirrored_as<int64_t>(host, keys) : mirrored_as<int32_t>(host, keys);
}

inline void check_keys(context& ctx, const row_keys& keys) {
  host_mirror host(ctx, keys.operation, no_such_operator);
  host.run([&](auto& cpu) { check_keys(cpu, mirrored(host, keys)); });
}

template <class Index, class Indices>
void validate(context& ctx, const checked_indices_op<Index>& op, Indices& indices) {
  op.flat(ctx, indices);
}

inline void group_rows(context& ctx, const row_keys& keys, int32_t* begin, int32_t* members) {
  host_mirror host(ctx, keys.operation, no_such_operator);
  host.run([&](auto& cpu) {
    const auto found = host.make<int32_t>(dims<1>{keys.groups + 1 + keys.rows});
    int32_t* const listed = found.data() + keys.groups + 1;
    group_rows(cpu, mirrored(host, keys), found.data(), listed);
    ctx.copy(begin, found.data(), (keys.groups + 1) * sizeof(int32_t), copy_kind::to_device);
    ctx.copy(members, listed, keys.rows * sizeof(int32_t), copy_kind::to_device);
  });
}

}  // namespace strida::detail::ascend
