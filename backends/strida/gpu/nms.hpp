#pragma once

// Takes the sorted boxes a chunk at a time: which suppress which within the chunk, then which of it
// survive, then what those suppress in the rest. Memory is linear, and the launches depend only on
// the number of boxes, so they can be captured.

#include <algorithm>
#include <cstdint>
#include <strida/gpu/executor.hpp>
#include <strida/gpu/sort.hpp>
#include <strida/ops/box_forms.hpp>
#include <strida/ops/nms.hpp>

namespace strida::detail::gpu {

template <class Real, class Kind>
struct nms_state {
  static constexpr int word_bits = 32;
  static constexpr int words = 32;
  static constexpr int chunk = words * word_bits;

  struct ranked_box {
    Real fields[Kind::fields];
    int64_t label;
  };

  nms_problem<Real, Kind> problem;
  const int32_t* rows;   // best first
  ranked_box* boxes;     // likewise
  int32_t* alive;        // likewise
  std::uint32_t* masks;  // [box of the chunk][word]: the later boxes that it would suppress
  int32_t* survivors;    // their ranks
  int32_t* totals;       // of survivors before each chunk

  /// Whether enough have survived before this chunk.
  STRIDA_KERNEL bool finished(int64_t number) const { return totals[number] > problem.capacity; }

  STRIDA_KERNEL bool suppresses(const ranked_box& better, const ranked_box& other) const {
    return better.label == other.label &&
           formula::may_overlap(problem.kind, better.fields, other.fields) &&
           formula::overlap(problem.kind, better.fields, other.fields) > problem.threshold;
  }
};

template <class Problem>
struct key_scores_body {
  Problem problem;
  keyed_values<std::uint64_t> items;

  STRIDA_KERNEL void operator()(int64_t row) const {
    items.keys[row] = problem.key(row);
    items.values[row] = static_cast<int32_t>(row);
  }
};

template <class State>
struct rank_boxes_body {
  State s;

  STRIDA_KERNEL void operator()(int64_t rank) const {
    const int32_t row = s.rows[rank];
    s.problem.prepare(row, s.boxes[rank].fields);
    s.boxes[rank].label = s.problem.labels != nullptr ? s.problem.labels[row] : 0;
    s.alive[rank] = s.problem.takes_part(row) ? 1 : 0;
  }
};

template <class State>
struct mask_chunk_body {
  State s;
  int64_t number;

  STRIDA_KERNEL void operator()(int64_t index) const {
    const int64_t rank = number * State::chunk + index / State::words;
    if (s.finished(number) || s.alive[rank] == 0) return;
    const int64_t first = number * State::chunk + index % State::words * State::word_bits;
    const auto box = s.boxes[rank];
    std::uint32_t mask = 0;
    STRIDA_NO_UNROLL
    for (int bit = 0; bit < State::word_bits; ++bit) {
      const int64_t other = first + bit;
      if (other > rank && other < s.problem.count && s.alive[other] != 0 &&
          s.suppresses(box, s.boxes[other]))
        mask |= 1U << bit;
    }
    s.masks[index] = mask;
  }
};

/// One block. Thread w keeps word w of the dropped boxes, and settles its own boxes in its turn.
template <class Gpu, class State>
struct settle_chunk_kernel {
  static constexpr bool cooperative = true;

  struct shared {
    std::uint32_t kept[State::words];
    int32_t total;
  };

  State s;
  int64_t number;

  STRIDA_KERNEL void operator()(int64_t, int thread, shared& memory) const {
    const int64_t start = number * State::chunk;
    const bool works = thread < State::words && !s.finished(number);
    std::uint32_t dropped = 0;
    for (int bit = 0; works && bit < State::word_bits; ++bit) {
      const int64_t rank = start + thread * State::word_bits + bit;
      if (rank >= s.problem.count || s.alive[rank] == 0) dropped |= 1U << bit;
    }
    if (thread == 0) memory.total = s.totals[number];
    for (int word = 0; word < State::words && start + word * State::word_bits < s.problem.count;
         ++word) {
      const std::uint32_t* const masks =
          s.masks + word * State::word_bits * State::words + thread % State::words;
      if (works && thread == word) {
        for (int bit = 0; bit < State::word_bits; ++bit) {
          if ((dropped >> bit & 1U) != 0) continue;
          dropped |= masks[bit * State::words];
          s.survivors[memory.total++] = static_cast<int32_t>(start + word * State::word_bits + bit);
        }
        memory.kept[word] = ~dropped;
      }
      Gpu::barrier();
      for (int bit = 0; works && thread > word && bit < State::word_bits; ++bit) {
        if ((memory.kept[word] >> bit & 1U) != 0) dropped |= masks[bit * State::words];
      }
    }
    if (thread == 0) s.totals[number + 1] = memory.total;
  }
};

template <class State>
struct suppress_rest_body {
  State s;
  int64_t number;

  STRIDA_KERNEL void operator()(int64_t index) const {
    const int64_t rank = (number + 1) * State::chunk + index;
    if (s.finished(number + 1) || s.alive[rank] == 0) return;
    const auto box = s.boxes[rank];
    for (int32_t i = s.totals[number]; i < s.totals[number + 1]; ++i) {
      if (!s.suppresses(s.boxes[s.survivors[i]], box)) continue;
      s.alive[rank] = 0;
      return;
    }
  }
};

template <class State>
struct write_selection_body {
  State s;
  int64_t chunks;

  STRIDA_KERNEL void operator()(int64_t i) const {
    if (i == s.problem.capacity) return s.problem.write_count(s.totals[chunks]);
    s.problem.indices[i] = i < s.totals[chunks] ? s.rows[s.survivors[i]] : -1;
  }
};

template <class Gpu, class Real, class Kind>
void suppress(context<Gpu>& ctx, const nms_problem<Real, Kind>& problem) {
  using state = nms_state<Real, Kind>;
  const int64_t count = problem.count;
  const int64_t chunks = ceil_div(count, state::chunk);
  const keyed_values<std::uint64_t> items(ctx, count);
  ctx.for_each_index(count, key_scores_body<nms_problem<Real, Kind>>{problem, items});
  const state s{problem,
                sorted(ctx, items, count, problem.key_bits).values,
                ctx.memory.template take<typename state::ranked_box>(count),
                ctx.memory.template take<int32_t>(count),
                ctx.memory.template take<std::uint32_t>(state::chunk * state::words),
                ctx.memory.template take<int32_t>(count),
                ctx.template take_zeros<int32_t>(chunks + 1)};
  ctx.for_each_index(count, rank_boxes_body<state>{s});
  for (int64_t number = 0; number < chunks; ++number) {
    const int64_t left = count - number * state::chunk;
    ctx.for_each_index(std::min<int64_t>(left, state::chunk) * state::words,
                       mask_chunk_body<state>{s, number});
    ctx.launch(1, settle_chunk_kernel<Gpu, state>{s, number});
    ctx.for_each_index(std::max<int64_t>(left - state::chunk, 0),
                       suppress_rest_body<state>{s, number});
  }
  ctx.for_each_index(problem.capacity + 1, write_selection_body<state>{s, chunks});
}

}  // namespace strida::detail::gpu
