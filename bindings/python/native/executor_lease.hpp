#pragma once

// The executor that one call runs on. Only `get` may be called without the GIL.

#include <nanobind/nanobind.h>

#include <cstdint>
#include <memory>
#include <optional>

#include "runtime/caller.hpp"

#if defined(STRIDA_RUNTIME_ON_GPU)
#include "runtime/lent_executor.hpp"
#endif

namespace strida::python {

#if defined(STRIDA_RUNTIME_ON_GPU)

class executor_lease final : runtime::device_memory {
 public:
  /// `place` holds the current device, a stream, whether to use atomics and TF32, and a function
  /// from bytes to the address of a block, which Python keeps until the call returns.
  explicit executor_lease(nanobind::handle place)
      : options_{reinterpret_cast<runtime::vendor::stream>(  // NOLINT(performance-no-int-to-ptr)
                     nanobind::cast<std::uintptr_t>(place[1])),
                 nanobind::cast<int>(place[0]),
                 nanobind::cast<bool>(place[2]) ? determinism::atomics : determinism::exact,
                 nanobind::cast<bool>(place[3])},
        allocate_(place[4]) {}

  runtime::executor& get() {
    if (!executor_) executor_.emplace(runtime::lent_executor(options_, *this));
    return *executor_;
  }

  void end_well() {}

  /// The workspace is the framework's, and has gone back already.
  static void release_idle() {}

 private:
  void* take(std::size_t bytes) override {
    const nanobind::gil_scoped_acquire locked;
    return PyLong_AsVoidPtr(allocate_(bytes).ptr());
  }

  detail::gpu::executor_options<runtime::vendor> options_;
  nanobind::object allocate_;
  std::optional<runtime::executor> executor_;
};

#else

/// Idle executors wait in one list, with their workspace, for a call from any thread.
class executor_lease {
 public:
  /// `place` is a number of threads, or 0 for as many as OpenMP would use.
  explicit executor_lease(nanobind::handle place);

  runtime::executor& get() { return *executor_; }

  /// Keeps the executor for a later call. After a failure it goes, with all that it had taken.
  void end_well();

  static void release_idle();

 private:
  std::unique_ptr<runtime::executor> executor_;
};

#endif

}  // namespace strida::python
