#pragma once

// Takes the boxes best first, and tests each against those kept so far, so memory is linear.

#include <strida/cpu/kernels/nms/interface.hpp>
#include <strida/cpu/kernels/nms/survivors.hpp>
#include <strida/cpu/primitives/box_list.hpp>
#include <strida/cpu/primitives/sort.hpp>

namespace strida::detail::STRIDA_CPU {

struct ranked_box {
  std::uint64_t key;
  int32_t row;
};

/// Sets `survives` for the boxes of one class, and stops once more than the capacity have. With a
/// context, a batch of boxes is first tested, in parallel, against those of the earlier batches.
template <class List, class R, class Kind>
void suppress_class(context* parallel, const nms_problem<R, Kind>& problem,
                    const ranked_box* ranked, int64_t count, R* memory, bool* survives) {
  constexpr int64_t batch = 512;
  survivors<List, R, Kind> kept(problem, memory);
  if (parallel != nullptr && std::min(count, problem.capacity) >= kept.least_for_cells)
    kept.use_cells(*parallel, count,
                   [&](int64_t i, R(&box)[Kind::fields]) { problem.prepare(ranked[i].row, box); });
  R boxes[batch][Kind::fields];
  bool dropped[batch];
  for (int64_t first = 0; first < count && kept.size() <= problem.capacity; first += batch) {
    const int64_t size = std::min(batch, count - first);
    const int64_t earlier = kept.size();
    const auto test = [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        problem.prepare(ranked[first + i].row, boxes[i]);
        dropped[i] = kept.suppress(boxes[i], 0);
      }
    };
    parallel != nullptr
        ? for_each_range(*parallel, size, 32, std::min<int64_t>(earlier / 2, 256), test)
        : test(0, size);
    for (int64_t i = 0; i < size && kept.size() <= problem.capacity; ++i) {
      if (dropped[i] || kept.suppress(boxes[i], earlier)) continue;
      kept.push_back(boxes[i]);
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
  constexpr int64_t large = survivors<List, R, Kind>::least_for_cells;
  for (int64_t i = 0; i < classes; ++i) {
    const int64_t size = begin[i + 1] - begin[i];
    if (size < large) continue;
    const workspace::scope scope(ctx.memory);
    suppress_class<List>(&ctx, problem, by_class + begin[i], size,
                         ctx.memory.take<R>(List::room_for(size)), survives);
  }
  const team crew(ctx, classes, 32 * count);
  const auto memory = crew.scratch<R>(List::room_for(std::min(count, large)));
  crew.run([&](int worker, int64_t i) {
    const int64_t size = begin[i + 1] - begin[i];
    if (size < large)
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
    suppress_class<List>(&ctx, problem, ranked, count, ctx.memory.take<R>(List::room_for(count)),
                         survives);
  }
  int64_t found = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (survives[ranked[i].row] && found++ < problem.capacity)
      problem.indices[found - 1] = ranked[i].row;
  }
  for (int64_t i = found; i < problem.capacity; ++i) problem.indices[i] = -1;
  problem.write_count(found);
}

template <class R, class Kind>
void nms_kernels<R, Kind>::suppress(context& ctx, const nms_problem<R, Kind>& problem) {
  kernel_for(ctx, suppress_with<baseline::box_list<R, Kind>, R, Kind>,
             suppress_with<avx2::box_list<R, Kind>, R, Kind>)(ctx, problem);
}

}  // namespace strida::detail::STRIDA_CPU
