#pragma once

// The vendors' scans add floats in an order that differs from run to run, so they serve only a line
// of integers. Otherwise a thread scans a chunk of a line, on from the total of the chunks before
// it, and those totals are scanned in the same way.

#include <strida/gpu/engine/pointwise.hpp>
#include <strida/gpu/primitives/sort.hpp>

namespace strida::detail::gpu {

/// Gives each chunk's total to `totals`, or if that is null, its running totals to `out`.
template <class Reducer, class Value, int Rank, class Flat, class Target>
struct scan_chunks_body {
  using accumulator = typename Reducer::accumulator;

  reader<Value, one_element, Rank, Flat> terms;
  writer<one_element, Target> out;
  dims<Rank> along;  // 1 on the scanned axis. Indexing by its number would take local memory.
  int64_t length;
  int64_t chunk;
  dims<Rank> chunk_strides;
  accumulator* totals;
  const accumulator* scanned_totals;  // null if a line is one chunk

  STRIDA_KERNEL void operator()(const registers<int64_t, Rank>& own, int) const {
    const int64_t number = dot(position_of(own), chunk_strides);
    const int64_t place = dot(position_of(own), along), first = place * chunk;
    const int64_t previous = number - dot(along, chunk_strides);
    accumulator total =
        totals == nullptr && first > 0 ? scanned_totals[previous] : Reducer::identity();
    for (int64_t i = first; i < formula::lesser(first + chunk, length); ++i) {
      registers<int64_t, Rank> at;
      STRIDA_UNROLL
      for (int each = 0; each < Rank; ++each) at[each] = own[each] + along[each] * (i - place);
      total = Reducer::combine(total, terms(at)[0]);
      if (totals == nullptr) write_element(out, at, static_cast<Value>(total));
    }
    if (totals != nullptr) totals[number] = total;
  }
};

template <class Reducer, class Gpu, class Target, class Flat>
void scan_in_chunks(context<Gpu>& ctx, const Target& target, const Flat& flat, int axis) {
  using accumulator = typename Reducer::accumulator;
  constexpr int rank = Target::rank;
  dims<rank> chunks = target.out.shape();
  const int64_t length = chunks[axis];
  // Lines that lie side by side are read in step, and may be enough to fill the device.
  const bool are_enough =
      innermost_axis(target.out) != axis && product(chunks) / length >= busy_threads / 8;
  const int64_t chunk = are_enough ? length : 16;
  chunks[axis] = ceil_div(length, chunk);
  dims<rank> along{};
  along[axis] = 1;
  scan_chunks_body<Reducer, typename Target::real, rank, Flat, Target> body{
      flat, target, along, length, chunk, row_major(chunks), nullptr, nullptr};
  if (chunks[axis] > 1) {
    const auto totals = temporary<accumulator>(ctx, chunks);
    body.totals = totals.data();
    for_each_run<one_element>(ctx, chunks, target.out.strides(), body);
    scan_in_chunks<Reducer>(ctx, plain_destination(totals), to_node(totals), axis);
    body.scanned_totals = std::exchange(body.totals, nullptr);
  }
  for_each_run<one_element>(ctx, chunks, target.out.strides(), body);
}

template <class Reducer, class Gpu, class Target, class Flat>
void scan_into(context<Gpu>& ctx, const Target& target, const Flat& flat, int axis) {
  const auto shape = target.out.shape();
  if constexpr (std::same_as<Reducer, sum_reducer<int64_t>>) {
    if (shape[axis] == product(shape) && shape[axis] <= highest<int32_t>) {
      const int64_t* const terms = dense_values<int64_t>(ctx, flat);
      return write_densely(ctx, target,
                           [&](int64_t* sums) { running_sums(ctx, terms, shape[axis], sums); });
    }
  }
  scan_in_chunks<Reducer>(ctx, target, flat, axis);
}

}  // namespace strida::detail::gpu
