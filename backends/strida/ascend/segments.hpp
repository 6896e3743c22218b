#pragma once

// Segments are built and summed on the device. Their other operators go through the host.

#include <strida/ascend/gathers.hpp>
#include <strida/ascend/ranking.hpp>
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

inline operand keys_of(context& ctx, const row_keys& keys) {
  device_array list(const_cast<void*>(keys.data), keys.wide ? data_type::int64 : data_type::int32,
                    {keys.rows});
  list.strides[0] = keys.stride;
  return {ctx, list};
}

inline void check_keys(context& ctx, const row_keys& keys) {
  if (keys.rows > 0 && (!keys.drops || keys.sorted))
    check_fetched_keys(keys_of(ctx, keys), keys, keys.drops, keys.sorted);
}

template <class Index, class Indices>
void validate(context& ctx, const checked_indices_op<Index>& op, Indices& indices) {
  op.flat(ctx, indices);
}

inline void group_rows(context& ctx, const row_keys& keys, int32_t* begin, int32_t* members) {
  check_keys(ctx, keys);
  const std::optional<obstacle> met = attempt(ctx, [&](context& on) {
    const operand starts(on, device_array(begin, data_type::int32, {keys.groups + 1}));
    if (keys.rows == 0) return store(starts, 0);
    const operand given = keys_of(on, keys).as(data_type::int64);
    const operand inside = guarded_indices(given, keys.groups).inside;
    const sorted_lines sorted = sort_lines(select(inside, given, given.like(keys.groups)), false);
    store(starts,
          places_among(sorted.values, counting(on, starts.array.shape), false).as(starts.type()));
    store({on, device_array(members, starts.type(), {keys.rows})}, sorted.places.as(starts.type()));
  });
  if (!met) return;
  host_mirror host(ctx, keys.operation, met->what());
  host.run([&](auto& cpu) {
    const auto found = host.make<int32_t>(dims<1>{keys.groups + 1 + keys.rows});
    int32_t* const listed = found.data() + keys.groups + 1;
    group_rows(cpu, mirrored(host, keys), found.data(), listed);
    ctx.copy(begin, found.data(), bytes_of<int32_t>(keys.groups + 1), copy_kind::to_device);
    ctx.copy(members, listed, bytes_of<int32_t>(keys.rows), copy_kind::to_device);
  });
}

/// What the slots of some lists hold, as int64.
struct listed_slots {
  operand rows;
  operand lists;  // -1 for a slot that does not count
  operand sizes;  // of each list, as (count, 1)

  listed_slots(context& ctx, const capped_lists<space>& given) {
    const int64_t count = given.count();
    const operand begin = operand(ctx, given.begin).as(data_type::int64);
    const operand slots = counting(ctx, {given.slots()});
    const operand holders = places_among(begin, slots, true) - 1;
    const operand most = slots.like(given.most);
    const operand counts = (holders < slots.like(count)) & (slots - rows_at(begin, holders) < most);
    lists = select(counts, holders, -1);
    rows = select(counts, operand(ctx, given.members).as(data_type::int64), -1);
    sizes = lesser(begin.slice(0, 1, count) - begin.slice(0, 0, count), most).reshape({count, 1});
  }

  /// An empty list's mean is 0.
  operand averaged(const operand& sums) const { return sums / greater(sizes, 1).as(sums.type()); }
};

inline operand computed(const segment_sum_op<space>& op, const operand& result,
                        const operand& values) {
  if (!values.is_floating()) throw obstacle("it does not say how a sum of integers overflows");
  if (op.lists.slots() == 0) return 0;
  const listed_slots slots(*result.ctx, op.lists);
  const operand sums = row_sums_at(rows_at(values, slots.rows), slots.lists, op.lists.count());
  const int last = result.array.rank() - 1;
  return (op.averages ? slots.averaged(sums) : sums)
      .reshape(result.move_axis(1, last).array.shape)
      .move_axis(last, 1);
}

inline void differentiated(const segment_sum_op<space>& op, const gradients& wanted,
                           const operand& upstream, const operand& values) {
  if (op.lists.slots() == 0) return store(wanted[0].value(), 0);
  const listed_slots slots(*upstream.ctx, op.lists);
  const operand g = upstream.move_axis(1, upstream.array.rank() - 1)
                        .reshape({op.lists.count(), values.extent(1)});
  const operand shares = rows_at(op.averages ? slots.averaged(g) : g, slots.lists);
  store(wanted[0].value(), row_sums_at(shares, slots.rows, values.extent(0)));
}

}  // namespace strida::detail::ascend
