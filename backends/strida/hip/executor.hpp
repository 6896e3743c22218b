#pragma once

// The HIP executor and the pointwise expressions. Compile with hipcc.

#include <hip/hip_runtime.h>

#include <cstddef>
#include <strida/gpu/engine/entry.hpp>
#include <strida/gpu/executor.hpp>
#include <strida/gpu/graph.hpp>
#include <strida/hip/lanes.hpp>

// Their headers are slow to parse.
// NOLINTBEGIN(*-reserved-identifier): the names are the vendor's.
struct __half;
struct hip_bfloat16;
struct __hip_bfloat16;
// NOLINTEND(*-reserved-identifier)

namespace strida {
namespace hip {
/// The memory of an AMD GPU, as the `Space` of a view or a tensor.
struct space {};
}  // namespace hip

template <>
struct detail::own_element<__half> : std::type_identity<half> {};
template <>
struct detail::own_element<hip_bfloat16> : std::type_identity<bfloat16> {};
template <>
struct detail::own_element<__hip_bfloat16> : std::type_identity<bfloat16> {};

namespace detail::gpu {

struct hip_runtime : hip_lanes {
  using space = strida::hip::space;
  using stream = hipStream_t;
  static constexpr const char* name = "hip::executor";
  static constexpr int64_t multiprocessors = 128;

  static void check(hipError_t status, const char* call) {
    if (status == hipSuccess) return;
    static_cast<void>(hipGetLastError());  // The exception reports it; no later call should.
    fail(name, call, "success",
         join(hipGetErrorName(status), " (", hipGetErrorString(status), ")"));
  }

  static int device_count() {
    int count = 0;
    check(hipGetDeviceCount(&count), "finding a GPU and its driver");
    return count;
  }
  static int current_device() {
    int device = 0;
    check(hipGetDevice(&device), "hipGetDevice");
    return device;
  }
  static void set_device(int device) { check(hipSetDevice(device), "hipSetDevice"); }

  /// Freeing waits for the work that is queued. It cannot throw; a failure stays as the last error.
  static buffer allocate(std::size_t bytes) {
    void* data = nullptr;
    check(hipMalloc(&data, bytes), "hipMalloc");
    return {data, [](void* memory) { static_cast<void>(hipFree(memory)); }};
  }
  /// Host memory that the current device's kernels reach at the same address.
  static buffer allocate_mapped(std::size_t bytes) {
    void* data = nullptr;
    check(hipHostMalloc(&data, bytes, hipHostMallocMapped), "hipHostMalloc");
    return {data, [](void* memory) { static_cast<void>(hipHostFree(memory)); }};
  }
  static void zero(stream queue, void* data, std::size_t bytes) {
    check(hipMemsetAsync(data, 0, bytes, queue), "hipMemsetAsync");
  }
  static void copy(stream queue, void* to, const void* from, std::size_t bytes) {
    check(hipMemcpyAsync(to, from, bytes, hipMemcpyDefault, queue), "hipMemcpyAsync");
  }
  static void synchronize(stream queue) {
    check(hipStreamSynchronize(queue), "hipStreamSynchronize");
  }
  static void synchronize_device() { check(hipDeviceSynchronize(), "hipDeviceSynchronize"); }
  static bool capturing(stream queue) {
    hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
    check(hipStreamIsCapturing(queue, &status), "hipStreamIsCapturing");
    return status != hipStreamCaptureStatusNone;
  }

  static buffer make_stream() {
    stream made = nullptr;
    check(hipStreamCreate(&made), "hipStreamCreate");
    return {made, [](void* own) { static_cast<void>(hipStreamDestroy(static_cast<stream>(own))); }};
  }
  /// Other threads may go on allocating and waiting meanwhile.
  static void begin_capture(stream queue) {
    check(hipStreamBeginCapture(queue, hipStreamCaptureModeThreadLocal), "hipStreamBeginCapture");
  }
  static buffer end_capture(stream queue) {
    hipGraph_t recorded = nullptr;
    check(hipStreamEndCapture(queue, &recorded), "hipStreamEndCapture");
    hipGraphExec_t runnable = nullptr;
    const hipError_t status = hipGraphInstantiateWithFlags(&runnable, recorded, 0);
    static_cast<void>(hipGraphDestroy(recorded));
    check(status, "hipGraphInstantiate");
    return {runnable, [](void* own) {
              static_cast<void>(hipGraphExecDestroy(static_cast<hipGraphExec_t>(own)));
            }};
  }
  static void replay(stream queue, void* runnable) {
    check(hipGraphLaunch(static_cast<hipGraphExec_t>(runnable), queue), "hipGraphLaunch");
  }

  template <class Kernel>
  static void launch(stream queue, int64_t first_block, unsigned blocks, Kernel kernel) {
    void* arguments[] = {&kernel, &first_block};
    check(hipLaunchKernel(reinterpret_cast<const void*>(run_kernel<Kernel>), dim3(blocks),
                          dim3(threads_of<Kernel>), arguments, 0, queue),
          "hipLaunchKernel");
  }
};

}  // namespace detail::gpu

namespace hip {
/// The options of `hip::executor`.
using executor_options = detail::gpu::executor_options<detail::gpu::hip_runtime>;
/// Queues work on a borrowed stream of an AMD GPU. Use one executor from one thread at a time.
using executor = detail::gpu::executor<detail::gpu::hip_runtime>;
/// Owns a stream of the current device, and converts to its `hipStream_t`.
using stream = detail::gpu::stream<detail::gpu::hip_runtime>;
/// Work that is recorded once, to be replayed. It keeps the addresses of the arrays and of the
/// workspace, so those must live as long as it is replayed, as must the stream.
using graph = detail::gpu::graph<detail::gpu::hip_runtime>;
}  // namespace hip

}  // namespace strida
