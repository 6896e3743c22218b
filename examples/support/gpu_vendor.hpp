#pragma once

// Lets one file serve CUDA and HIP, whose runtime calls differ only in their prefix.

#if defined(__HIP__)
#include <strida/hip.hpp>
#define STRIDA_VENDOR(name) hip##name
#else
#include <strida/cuda.hpp>
#define STRIDA_VENDOR(name) cuda##name
#endif

#include <functional>
#include <stdexcept>

namespace example::gpu {

#if defined(__HIP__)
using strida::hip::executor;
#else
using strida::cuda::executor;
#endif

inline void check(STRIDA_VENDOR(Error_t) status) {
  if (status != STRIDA_VENDOR(Success))
    throw std::runtime_error(STRIDA_VENDOR(GetErrorString)(status));
}

inline bool has_device() {
  int count = 0;
  return STRIDA_VENDOR(GetDeviceCount)(&count) == STRIDA_VENDOR(Success) && count > 0;
}

class stream {
 public:
  stream() { check(STRIDA_VENDOR(StreamCreate)(&handle_)); }
  stream(const stream&) = delete;
  ~stream() { static_cast<void>(STRIDA_VENDOR(StreamDestroy)(handle_)); }
  STRIDA_VENDOR(Stream_t) handle() const { return handle_; }

 private:
  STRIDA_VENDOR(Stream_t) handle_{};
};

/// The work that `calls` queues on a stream, recorded and not run.
class graph {
 public:
  graph(const stream& queue, const std::function<void()>& calls) : queue_(queue.handle()) {
    check(STRIDA_VENDOR(StreamBeginCapture)(queue_, STRIDA_VENDOR(StreamCaptureModeGlobal)));
    const strida::status outcome = strida::try_call(calls);
    STRIDA_VENDOR(Graph_t) recorded{};
    check(STRIDA_VENDOR(StreamEndCapture)(queue_, &recorded));
    if (outcome.ok()) check(STRIDA_VENDOR(GraphInstantiateWithFlags)(&runnable_, recorded, 0));
    check(STRIDA_VENDOR(GraphDestroy)(recorded));
    if (!outcome.ok()) throw strida::error(outcome.message());
  }
  graph(const graph&) = delete;
  ~graph() { static_cast<void>(STRIDA_VENDOR(GraphExecDestroy)(runnable_)); }

  void replay() const { check(STRIDA_VENDOR(GraphLaunch)(runnable_, queue_)); }

 private:
  STRIDA_VENDOR(Stream_t) queue_;
  STRIDA_VENDOR(GraphExec_t) runnable_{};
};

}  // namespace example::gpu
