#pragma once

// Takes the boxes best first, and tests each against those kept so far, so memory is linear.

#include <strida/cpu/kernels/boxes/nms/interface.hpp>
#include <strida/cpu/kernels/boxes/nms/survivors.hpp>
#include <strida/cpu/primitives/box_list.hpp>
#include <strida/cpu/primitives/sort.hpp>

namespace strida::detail::STRIDA_CPU {

struct ranked_box {
  std::uint64_t key;
  int32_t row;
};

/// A class of this many boxes takes all the threads, and may get a tree.
inline constexpr int64_t large_class = 2048;

/// Sets `survives` for the boxes of one class, and stops once more than the capacity have. With a
/// context, a batch of boxes is first tested, in parallel, against those of the earlier batches.
/// `memory` has room for a list of the boxes, or of `large_class` if there are more.
template <class List, class R, class Kind>
void suppress_class(context* parallel, const nms_problem<R, Kind>& problem,
                    const ranked_box* ranked, int64_t count, R* memory, bool* survives) {
  constexpr int64_t batch = 512;
  // Fewer survivors than this are tested sooner than a tree is searched.
  constexpr int64_t least_for_tree = 1024;
  static_assert(least_for_tree + batch <= large_class);
  const bool may_plant =
      parallel != nullptr && std::min(count, problem.out.capacity) >= large_class;
  survivors<List, R, Kind> kept(problem, memory);
  const auto prepare = [&](int64_t i, R(&box)[Kind::fields]) {
    problem.prepare(ranked[i].row, box);
  };
  R boxes[batch][Kind::fields];
  bool dropped[batch];
  for (int64_t first = 0; first < count && kept.size() <= problem.out.capacity; first += batch) {
    if (may_plant && !kept.has_tree() && kept.size() >= least_for_tree)
      kept.plant_tree(*parallel, count, prepare,
                      [&](int64_t i) { return survives[ranked[i].row]; });
    kept.begin_batch();
    const int64_t size = std::min(batch, count - first);
    const auto test = [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        prepare(first + i, boxes[i]);
        dropped[i] = kept.suppress(boxes[i]);
      }
    };
    parallel != nullptr
        ? for_each_range(*parallel, size, 32, std::min<int64_t>(kept.size() / 2, 256), test)
        : test(0, size);
    for (int64_t i = 0; i < size && kept.size() <= problem.out.capacity; ++i) {
      if (dropped[i] || kept.suppress_in_batch(boxes[i])) continue;
      kept.push_back(first + i, boxes[i]);
      survives[ranked[first + i].row] = true;
    }
  }
}

template <class List, class R, class Kind>
void suppress_each_class(context& ctx, const nms_problem<R, Kind>& problem,
                         const ranked_box* ranked, int64_t count, bool* survives) {
  auto* const items = ctx.memory.take<ranked_box>(2 * count);
  std::uint64_t used_bits = 0;
  for (int64_t i = 0; i < count; ++i) {
    items[i] = {static_cast<std::uint64_t>(problem.labels[ranked[i].row]), ranked[i].row};
    used_bits |= items[i].key;
  }
  const ranked_box* const by_class = radix_sort(
      ctx, items, items + count, count, used_bits != 0 ? 64 - __builtin_clzll(used_bits) : 0);
  auto* const begin = ctx.memory.take<int64_t>(count + 1);
  int64_t classes = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (i == 0 || by_class[i].key != by_class[i - 1].key) begin[classes++] = i;
  }
  begin[classes] = count;
  // Large classes take turns with all the threads, and the others take one each.
  for (int64_t i = 0; i < classes; ++i) {
    const int64_t size = begin[i + 1] - begin[i];
    if (size < large_class) continue;
    const workspace::scope scope(ctx.memory);
    suppress_class<List>(&ctx, problem, by_class + begin[i], size,
                         ctx.memory.take<R>(List::room_for(large_class)), survives);
  }
  const team crew(ctx, classes, 32 * count);
  const auto memory = crew.scratch<R>(List::room_for(std::min(count, large_class)));
  crew.run([&](int worker, int64_t i) {
    const int64_t size = begin[i + 1] - begin[i];
    if (size < large_class)
      suppress_class<List>(nullptr, problem, by_class + begin[i], size, memory[worker], survives);
  });
}

template <class List, class R, class Kind>
void suppress_with(context& ctx, const nms_problem<R, Kind>& problem) {
  auto* const items = ctx.memory.take<ranked_box>(2 * problem.count);
  bool* const survives = ctx.memory.take<bool>(problem.count);
  int64_t count = 0;
  for (int64_t row = 0; row < problem.count; ++row) {
    survives[row] = false;
    items[count] = {problem.key(row), static_cast<int32_t>(row)};
    count += problem.takes_part(row) ? 1 : 0;
  }
  const ranked_box* const ranked = radix_sort(ctx, items, items + count, count, problem.key_bits);
  if (problem.labels != nullptr) {
    suppress_each_class<List>(ctx, problem, ranked, count, survives);
  } else {
    suppress_class<List>(&ctx, problem, ranked, count,
                         ctx.memory.take<R>(List::room_for(std::min(count, large_class))),
                         survives);
  }
  int64_t found = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (survives[ranked[i].row] && found++ < problem.out.capacity)
      problem.out.indices[found - 1] = ranked[i].row;
  }
  for (int64_t i = found; i < problem.out.capacity; ++i) problem.out.indices[i] = -1;
  problem.out.write_count(found);
}

template <class R, class Kind>
void nms_kernels<R, Kind>::suppress(context& ctx, const nms_problem<R, Kind>& problem) {
  kernel_for(ctx, suppress_with<baseline::box_list<R, Kind>, R, Kind>,
             suppress_with<avx2::box_list<R, Kind>, R, Kind>)(ctx, problem);
}

}  // namespace strida::detail::STRIDA_CPU
