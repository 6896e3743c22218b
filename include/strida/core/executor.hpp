#pragma once

// What the backend-independent code needs of an executor.

#include <strida/core/buffer.hpp>
#include <utility>

namespace strida::detail {

/// An executor befriends this class and gives it two private members:
///   allocate(bytes)  returns a `buffer` in its space;
///   run(work)        calls work(context), then releases the workspace that the call took. It may
///                    first call work with a context that only measures, so work must be
///                    repeatable.
/// One whose device copies sooner from pinned memory also has allocate_pinned(bytes).
/// Schedules are overloads on the context's type, found by argument-dependent lookup.
struct executor_access {
  template <class Executor>
  static auto allocate(Executor& ex, std::size_t bytes) {
    return ex.allocate(bytes);
  }

  template <class Executor>
  static buffer allocate_pinned(Executor& ex, std::size_t bytes) {
    if constexpr (requires { ex.allocate_pinned(bytes); }) {
      return ex.allocate_pinned(bytes);
    } else {
      return allocate_host(bytes);
    }
  }

  template <class Executor, class Work>
  static auto run(Executor& ex, Work&& work) {
    return ex.run(std::forward<Work>(work));
  }
};

template <class T>
concept executor = requires(T& ex) {
  typename T::space;
  ex.synchronize();
};

}  // namespace strida::detail
