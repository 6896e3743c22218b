#pragma once

// Takes the sorted boxes a chunk at a time. One launch compares them with each other and with the
// survivors so far, and a second settles which survive. Memory is linear, and the launches depend
// only on the number of boxes, so they can be captured.

#include <algorithm>
#include <cstdint>
#include <strida/gpu/engine/bits.hpp>
#include <strida/gpu/primitives/sort.hpp>
#include <strida/ops/boxes/nms.hpp>

namespace strida::detail::gpu {

template <class Real, class Kind>
struct nms_state {
  static constexpr int word_bits = 32;
  static constexpr int words = 32;
  static constexpr int chunk = words * word_bits;

  struct alignas(16) ranked_box {
    Real fields[Kind::fields];
    int64_t label;
  };

  nms_problem<Real, Kind> problem;
  const int32_t* rows;   // best first
  ranked_box* boxes;     // likewise
  int32_t* alive;        // likewise
  std::uint32_t* masks;  // [word][box of the chunk]: the better boxes that would suppress it
  int32_t* survivors;    // their ranks
  int32_t* totals;       // of survivors before each chunk

  /// Whether enough have survived before this chunk.
  STRIDA_KERNEL bool finished(int64_t number) const {
    return totals[number] > problem.out.capacity;
  }

  /// Which of the first `count` of `better` would suppress `box`. Few pairs pass the cheap test, so
  /// it comes first for all of them, or most lanes would wait for each pair that does.
  STRIDA_KERNEL std::uint32_t suppressors(const ranked_box (&better)[word_bits], int64_t count,
                                          const ranked_box& box) const {
    std::uint32_t found = 0;
    STRIDA_UNROLL
    for (int bit = 0; bit < word_bits; ++bit)
      found |= formula::may_overlap(problem.kind, better[bit].fields, box.fields) ? 1U << bit : 0U;
    if (count < word_bits) found &= (1U << count) - 1;
    for (std::uint32_t left = found; left != 0; left &= left - 1) {
      const ranked_box& other = better[lowest_bit(left)];
      if (other.label != box.label ||
          !(formula::overlap(problem.kind, other.fields, box.fields) > problem.threshold))
        found ^= 1U << lowest_bit(left);
    }
    return found;
  }
};

template <class Problem, class Key>
struct key_scores_body {
  Problem problem;
  keyed_values<Key> items;

  STRIDA_KERNEL void operator()(int64_t row) const {
    items.keys[row] = static_cast<Key>(problem.key(row));
    items.values[row] = static_cast<int32_t>(row);
  }
};

/// Also empties the selection.
template <class State>
struct rank_boxes_body {
  State s;

  STRIDA_KERNEL void operator()(int64_t rank) const {
    if (rank == 0) s.problem.out.write_count(s.totals[0] = 0);
    if (rank < s.problem.out.capacity) s.problem.out.indices[rank] = -1;
    if (rank >= s.problem.count) return;
    const int32_t row = s.rows[rank];
    typename State::ranked_box box{{}, s.problem.labels != nullptr ? s.problem.labels[row] : 0};
    s.problem.prepare(row, box.fields);
    s.boxes[rank] = box;
    s.alive[rank] = s.problem.takes_part(row) ? 1 : 0;
  }
};

/// A thread holds one box of the chunk. Its block compares it with one word of the chunk, or, from
/// task `words` on, with every `slices`th word of the survivors.
template <class Gpu, class State>
struct compare_chunk_kernel {
  static constexpr bool cooperative = true;
  static constexpr int blocks_in_task = State::chunk / block_threads;
  static constexpr int word_bits = State::word_bits;

  struct shared {
    typename State::ranked_box better[word_bits];
  };

  State s;
  int64_t number;
  int slices;

  STRIDA_KERNEL void operator()(int64_t block, int thread, shared& staged) const {
    const auto task = static_cast<int>(block / blocks_in_task);
    const int64_t start = number * State::chunk;
    const int64_t first_own = start + block % blocks_in_task * block_threads;
    if (s.finished(number) || first_own >= s.problem.count) return;
    const int64_t last = s.problem.count - 1;
    const int64_t own = first_own + thread;
    const auto box = s.boxes[formula::lesser(own, last)];
    bool alive = own <= last && s.alive[own] != 0;
    const bool in_chunk = task < State::words;
    const int64_t end = in_chunk ? first_own + block_threads : s.totals[number];
    int64_t first = in_chunk ? start + task * word_bits : (task - State::words) * word_bits;
    for (; first < end; first += int64_t{slices} * word_bits) {
      if (thread < word_bits) {
        staged.better[thread] =
            s.boxes[in_chunk ? formula::lesser(first + thread, last)
                             : s.survivors[formula::lesser(first + thread, end - 1)]];
      }
      Gpu::barrier();
      const int64_t count = (in_chunk ? own : end) - first;
      const std::uint32_t found = alive && count > 0 ? s.suppressors(staged.better, count, box) : 0;
      if (in_chunk) return void(s.masks[task * State::chunk + (own - start)] = found);
      if (found != 0) {
        alive = false;
        s.alive[own] = 0;
      }
      Gpu::barrier();
    }
  }
};

/// One block, with a box to a thread. Each word of boxes is settled in its turn, within its warp.
template <class Gpu, class State>
struct settle_chunk_kernel {
  static constexpr bool cooperative = true;
  static constexpr int threads = State::chunk;
  static constexpr int resident_blocks = 1;
  static constexpr int word_bits = State::word_bits;

  struct shared {
    std::uint32_t kept[State::words];
  };

  State s;
  int64_t number;

  STRIDA_KERNEL void operator()(int64_t, int thread, shared& settled) const {
    const int64_t start = number * State::chunk;
    const int64_t left = s.finished(number) ? 0 : s.problem.count - start;
    const int own_word = thread / word_bits;
    bool kept = thread < left && s.alive[start + thread] != 0;
    registers<std::uint32_t, State::words> masks;
    STRIDA_UNROLL
    for (int word = 0; word < State::words; ++word)
      masks[word] = kept && word <= own_word ? s.masks[word * State::chunk + thread] : 0;

    int32_t total = s.totals[number];
    int32_t place = 0;
    STRIDA_UNROLL
    for (int word = 0; word < State::words; ++word) {
      if (word * word_bits >= left) break;
      if (thread / Gpu::warp_size() == word * word_bits / Gpu::warp_size()) {
        const std::uint32_t votes = settle_word(thread, kept && word == own_word, masks[word]);
        if (thread == word * word_bits) settled.kept[word] = votes;
      }
      Gpu::barrier();
      const std::uint32_t survivors = settled.kept[word];
      kept = kept && (masks[word] & survivors) == 0;
      if (word == own_word)
        place = total + count_bits(survivors & ((1U << thread % word_bits) - 1));
      total += count_bits(survivors);
    }
    if (kept) {
      s.survivors[place] = static_cast<int32_t>(start + thread);
      if (place < s.problem.out.capacity) s.problem.out.indices[place] = s.rows[start + thread];
    }
    if (thread == 0) s.problem.out.write_count(s.totals[number + 1] = total);
  }

  /// A box depends only on better ones, so after n rounds the first n are right.
  STRIDA_KERNEL static std::uint32_t settle_word(int thread, bool alive, std::uint32_t mask) {
    const int shift = thread % Gpu::warp_size() / word_bits * word_bits;
    for (std::uint64_t votes = Gpu::ballot(alive);;) {
      const auto own = static_cast<std::uint32_t>(votes >> shift);
      const std::uint64_t next = Gpu::ballot(alive && (mask & own) == 0);
      if (next == votes) return own;
      votes = next;
    }
  }
};

template <class Gpu, class Real, class Kind>
void suppress_in_chunks(context<Gpu>& ctx, const nms_problem<Real, Kind>& problem) {
  using state = nms_state<Real, Kind>;
  using compare = compare_chunk_kernel<Gpu, state>;
  using key = order_key_t<Real>;
  constexpr int64_t most_slices = 256;
  const int64_t count = problem.count;
  const int64_t chunks = ceil_div(count, state::chunk);
  const keyed_values<key> items(ctx, count);
  ctx.for_each_index(count, key_scores_body<nms_problem<Real, Kind>, key>{problem, items});
  const state s{problem,
                sorted(ctx, items, count, problem.key_bits).values,
                ctx.memory.template take<typename state::ranked_box>(count),
                ctx.memory.template take<int32_t>(count),
                ctx.memory.template take<std::uint32_t>(state::chunk * state::words),
                ctx.memory.template take<int32_t>(count),
                ctx.memory.template take<int32_t>(chunks + 1)};
  ctx.for_each_index(std::max({count, problem.out.capacity, int64_t{1}}),
                     rank_boxes_body<state>{s});
  for (int64_t number = 0; number < chunks; ++number) {
    const int64_t most_survivors = std::min(number * state::chunk, problem.out.capacity);
    const int64_t slices = std::min(ceil_div(most_survivors, state::word_bits), most_slices);
    ctx.launch((state::words + slices) * compare::blocks_in_task,
               compare{s, number, static_cast<int>(slices)});
    ctx.launch(1, settle_chunk_kernel<Gpu, state>{s, number});
  }
}

}  // namespace strida::detail::gpu
