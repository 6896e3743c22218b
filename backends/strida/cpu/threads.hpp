#pragma once

// Shares numbered tasks among threads. Schedules never let a result depend on who ran a task.

#include <algorithm>
#include <exception>
#include <functional>
#include <numeric>
#include <strida/core/tensor.hpp>
#include <strida/core/workspace.hpp>
#include <strida/cpu/config.hpp>

#if defined(_OPENMP)
#include <omp.h>
#endif

namespace strida::cpu {

/// Calls body(i) once for each i in [0, count), on any threads, and returns when all have returned.
using parallel_for = std::function<void(int count, const std::function<void(int)>& body)>;

}  // namespace strida::cpu

namespace strida::detail::STRIDA_CPU {

#if defined(_OPENMP)
inline constexpr bool has_openmp = true;
inline int default_threads() { return omp_get_max_threads(); }
#else
inline constexpr bool has_openmp = false;
inline int default_threads() { return 1; }
#endif

inline void default_parallel_for(int count, const std::function<void(int)>& body) {
#if defined(_OPENMP)
#pragma omp parallel for num_threads(count) schedule(static, 1)
#endif
  for (int i = 0; i < count; ++i) body(i);
}

/// What every CPU schedule runs with. Each instruction set derives a `context` from it.
struct cpu_context {
  using space = host_space;
  workspace& memory;
  int threads;
  const cpu::parallel_for& parallel_for;

  static buffer allocate(std::size_t bytes) { return allocate_host(bytes); }
};

/// One scratch array for each worker, on cache lines of its own.
template <class T>
struct per_worker {
  T* data;
  int64_t pitch;
  T* operator[](int worker) const { return data + worker * pitch; }
};

/// The workers for one parallel loop, and the scratch memory that lives as long as they do.
class team {
 public:
  /// `work` is about the number of elements that all the tasks touch together.
  team(cpu_context& context, int64_t tasks, int64_t work)
      : context_(context),
        scope_(context.memory),
        tasks_(tasks),
        size_(size_for(context, tasks, work)) {}

  static int size_for(const cpu_context& context, int64_t tasks, int64_t work) {
    constexpr int64_t work_worth_a_thread = 1 << 14;
    const int64_t useful = std::min(tasks, work / work_worth_a_thread);
    return static_cast<int>(std::clamp<int64_t>(useful, 1, context.threads));
  }

  /// A cache line of slack follows each array, so kernels may finish with a whole vector.
  template <class T>
  per_worker<T> scratch(int64_t count) const {
    constexpr auto line = static_cast<int64_t>(cache_line);
    constexpr int64_t unit = line / std::gcd(line, int64_t{sizeof(T)});
    const int64_t pitch = round_up(count + line / int64_t{sizeof(T)}, unit);
    return {context_.memory.take<T>(pitch * size_), pitch};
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
    std::exception_ptr failure;
    bool failed = false;
    const auto work = [&](int worker) {
      try {
        for (int step = 0; step < size_; ++step) {
          const int share = (worker + step) % size_;
          const int64_t end = share_begin(share + 1);
          for (int64_t task = 0;
               (task = __atomic_fetch_add(next[share], 1, __ATOMIC_RELAXED)) < end;) {
            call(body, worker, task);
          }
        }
      } catch (...) {
        if (!__atomic_exchange_n(&failed, true, __ATOMIC_RELAXED))
          failure = std::current_exception();
      }
      publish_stores();
    };
    context_.parallel_for(size_, std::cref(work));
    if (failure) std::rethrow_exception(failure);
  }

  cpu_context& context_;
  workspace::scope scope_;
  int64_t tasks_;
  int size_;
};

/// Cuts [0, count) into ranges of `grain` and calls body(begin, end) for each, in parallel. One
/// item costs about `work`.
template <class Body>
void for_each_range(cpu_context& context, int64_t count, int64_t grain, int64_t work,
                    const Body& body) {
  team(context, ceil_div(count, grain), count * work).run([&](int, int64_t task) {
    body(task * grain, std::min((task + 1) * grain, count));
  });
}

}  // namespace strida::detail::STRIDA_CPU
