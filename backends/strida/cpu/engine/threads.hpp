#pragma once

// Shares numbered tasks among threads. Schedules never let a result depend on who ran a task.

#include <algorithm>
#include <exception>
#include <strida/core/tensor.hpp>
#include <strida/cpu/engine/context.hpp>
#include <strida/cpu/engine/tiling.hpp>

namespace strida::detail::STRIDA_CPU {

/// One scratch array for each worker, on cache lines of its own.
template <class T>
using per_worker = pitched<T>;

/// The workers for one parallel loop, and the scratch memory that lives as long as they do.
class team {
 public:
  /// `work` is about the number of elements that all the tasks touch together. A worker takes at
  /// least `batch` neighbouring tasks at a time.
  [[gnu::noinline]] team(context& ctx, int64_t tasks, int64_t work, int64_t batch = 1)
      : ctx_(ctx),
        scope_(ctx.memory),
        tasks_(tasks),
        batch_(batch),
        size_(size_for(ctx, ceil_div(tasks, batch), work)) {}

  static int size_for(const context& ctx, int64_t tasks, int64_t work) {
    constexpr int64_t work_worth_a_thread = 1 << 14;
    const int64_t useful = std::min(tasks, work / work_worth_a_thread);
    return static_cast<int>(std::clamp<int64_t>(useful, 1, ctx.threads));
  }

  int size() const { return size_; }

  /// A cache line of slack follows each array, so kernels may finish with a whole vector.
  template <class T>
  [[gnu::noinline]] per_worker<T> scratch(int64_t count) const {
    constexpr auto line = static_cast<int64_t>(cache_line);
    constexpr int64_t unit = std::max<int64_t>(line >> __builtin_ctzll(sizeof(T)), 1);
    const int64_t pitch = round_up(count + line / int64_t{sizeof(T)}, unit);
    return {ctx_.memory.take<T>(pitch * size_), pitch};
  }

  /// Calls body(worker, task) for every task. Rethrows the first exception.
  template <class Body>
  void run(const Body& body) const {
    run_erased(&body, [](const void* erased, int worker, int64_t task) {
      (*static_cast<const Body*>(erased))(worker, task);
    });
  }

 private:
  using task_function = void (*)(const void* body, int worker, int64_t task);

  /// Streaming stores are weakly ordered, so each worker ends by publishing its own.
  static void publish_stores() {
#if STRIDA_CPU_X86
    __builtin_ia32_sfence();
#endif
  }

  int64_t share_begin(int worker) const {
    return tasks_ / size_ * worker + std::min<int64_t>(worker, tasks_ % size_);
  }

  // Each worker starts on a contiguous share, which keeps its data in its cache from call to call,
  // and then helps with what is left of the others' shares.
  [[gnu::noinline]] void run_erased(const void* body, task_function call) const {
    if (size_ == 1) {
      for (int64_t task = 0; task < tasks_; ++task) call(body, 0, task);
      return publish_stores();
    }
    const per_worker<int64_t> next = scratch<int64_t>(1);
    for (int worker = 0; worker < size_; ++worker) *next[worker] = share_begin(worker);
    // Many tasks are small ones, for which an atomic step each would be dear.
    const int64_t handful = std::max(ceil_div(tasks_, int64_t{256} * size_), batch_);
    std::exception_ptr failure;
    bool failed = false;
    const auto work = [&](int worker) {
      try {
        for (int step = 0; step < size_; ++step) {
          const int share = (worker + step) % size_;
          const int64_t end = share_begin(share + 1);
          for (int64_t first = 0;
               (first = __atomic_fetch_add(next[share], handful, __ATOMIC_RELAXED)) < end;) {
            for (int64_t task = first; task < std::min(first + handful, end); ++task)
              call(body, worker, task);
          }
        }
      } catch (...) {
        if (!__atomic_exchange_n(&failed, true, __ATOMIC_RELAXED))
          failure = std::current_exception();
      }
      publish_stores();
    };
    ctx_.parallel_for(size_, std::cref(work));
    if (failure) std::rethrow_exception(failure);
  }

  context& ctx_;
  workspace::scope scope_;
  int64_t tasks_;
  int64_t batch_;
  int size_;
};

/// Cuts [0, count) into ranges of `grain` and calls body(begin, end) for each, in parallel. One
/// item costs about `work`.
template <class Body>
void for_each_range(context& ctx, int64_t count, int64_t grain, int64_t work, const Body& body) {
  team(ctx, ceil_div(count, grain), count * work).run([&](int, int64_t task) {
    body(task * grain, std::min((task + 1) * grain, count));
  });
}

}  // namespace strida::detail::STRIDA_CPU
