#pragma once

// Streams and graphs, so that a program need not call the vendor's runtime.

#include <strida/core/status.hpp>
#include <strida/gpu/executor.hpp>
#include <utility>

namespace strida::detail::gpu {

/// Owns a stream of the current device, and converts to the vendor's handle.
template <class Gpu>
class stream {
 public:
  /// Makes the stream.
  stream() : owned_(Gpu::make_stream()) {}

  /// The vendor's handle, which is valid while this object lives.
  typename Gpu::stream handle() const { return static_cast<typename Gpu::stream>(owned_.data()); }
  /// It converts to that handle.
  operator typename Gpu::stream() const& { return handle(); }
  operator typename Gpu::stream() const&& = delete;  // The handle would outlive the stream.

 private:
  buffer owned_;
};

/// The work that calls() queues, recorded and not run. It keeps the addresses of the arrays and of
/// the workspace, so those must live as long as it is replayed, as must the stream.
template <class Gpu>
class graph {
 public:
  /// Runs calls() twice: to give the executor the workspace that they need, and to record them.
  template <class Calls>
  graph(executor<Gpu>& ex, const Calls& calls) : stream_(ex.stream()) {
    const typename executor<Gpu>::on_device guard(ex.device());
    ex.workspace_of(ex.workspace_bytes(calls));
    record(calls);
  }

  /// For calls on any executors of that stream, whose workspaces are large enough already.
  template <class Calls>
  graph(typename Gpu::stream stream, const Calls& calls) : stream_(stream) {
    record(calls);
  }

  /// Queues it all on the stream that it was recorded from.
  void replay() const {
    if (runnable_.data() == nullptr)
      fail(Gpu::name, "graph", "a recorded one", "one that was moved from");
    Gpu::replay(stream_, runnable_.data());
  }

 private:
  template <class Calls>
  void record(const Calls& calls) {
    if (stream_ == nullptr) fail(Gpu::name, "graph", "a stream of its own", "the default stream");
    Gpu::begin_capture(stream_);
    try {
      calls();
    } catch (...) {
      // The stream must be usable again, and the first failure is the one to report.
      static_cast<void>(try_call([&] { Gpu::end_capture(stream_); }));
      throw;
    }
    runnable_ = Gpu::end_capture(stream_);
  }

  typename Gpu::stream stream_;
  buffer runnable_;
};

}  // namespace strida::detail::gpu
