#pragma once

// The CUDA executor and the pointwise expressions. Compile with nvcc.

#include <cuda_runtime.h>

#include <cstddef>
#include <strida/cuda/lanes.hpp>
#include <strida/gpu/engine/entry.hpp>
#include <strida/gpu/executor.hpp>
#include <strida/gpu/graph.hpp>

// It has no end, because what a user's functor calls in its turn is in the user's own code.
STRIDA_BEGIN_DEVICE_CALLS

// Their headers are slow to parse.
// NOLINTBEGIN(*-reserved-identifier): the names are the vendor's.
struct __half;
struct __nv_bfloat16;
// NOLINTEND(*-reserved-identifier)

namespace strida {
namespace cuda {
/// The memory of an NVIDIA GPU, as the `Space` of a view or a tensor.
struct space {};
}  // namespace cuda

template <>
struct detail::own_element<__half> : std::type_identity<half> {};
template <>
struct detail::own_element<__nv_bfloat16> : std::type_identity<bfloat16> {};

namespace detail::gpu {

struct cuda_runtime : cuda_lanes {
  using space = strida::cuda::space;
  using stream = cudaStream_t;
  static constexpr const char* name = "cuda::executor";
  static constexpr int64_t multiprocessors = 128;

  static void check(cudaError_t status, const char* call) {
    if (status == cudaSuccess) return;
    static_cast<void>(cudaGetLastError());  // The exception reports it; no later call should.
    fail(name, call, "success",
         join(cudaGetErrorName(status), " (", cudaGetErrorString(status), ")"));
  }

  static int device_count() {
    int count = 0;
    check(cudaGetDeviceCount(&count), "finding a GPU and its driver");
    return count;
  }
  static int current_device() {
    int device = 0;
    check(cudaGetDevice(&device), "cudaGetDevice");
    return device;
  }
  static void set_device(int device) { check(cudaSetDevice(device), "cudaSetDevice"); }

  /// Freeing waits for the work that is queued. It cannot throw; a failure stays as the last error.
  static buffer allocate(std::size_t bytes) {
    void* data = nullptr;
    check(cudaMalloc(&data, bytes), "cudaMalloc");
    return {data, [](void* memory) { static_cast<void>(cudaFree(memory)); }};
  }
  /// Host memory that the current device's kernels reach at the same address.
  static buffer allocate_mapped(std::size_t bytes) {
    void* data = nullptr;
    check(cudaHostAlloc(&data, bytes, cudaHostAllocMapped), "cudaHostAlloc");
    return {data, [](void* memory) { static_cast<void>(cudaFreeHost(memory)); }};
  }
  static void zero(stream queue, void* data, std::size_t bytes) {
    check(cudaMemsetAsync(data, 0, bytes, queue), "cudaMemsetAsync");
  }
  static void copy(stream queue, void* to, const void* from, std::size_t bytes) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, queue), "cudaMemcpyAsync");
  }
  static void synchronize(stream queue) {
    check(cudaStreamSynchronize(queue), "cudaStreamSynchronize");
  }
  static void synchronize_device() { check(cudaDeviceSynchronize(), "cudaDeviceSynchronize"); }
  static bool capturing(stream queue) {
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    check(cudaStreamIsCapturing(queue, &status), "cudaStreamIsCapturing");
    return status != cudaStreamCaptureStatusNone;
  }

  static buffer make_stream() {
    stream made = nullptr;
    check(cudaStreamCreate(&made), "cudaStreamCreate");
    return {made,
            [](void* own) { static_cast<void>(cudaStreamDestroy(static_cast<stream>(own))); }};
  }
  /// Other threads may go on allocating and waiting meanwhile.
  static void begin_capture(stream queue) {
    check(cudaStreamBeginCapture(queue, cudaStreamCaptureModeThreadLocal),
          "cudaStreamBeginCapture");
  }
  static buffer end_capture(stream queue) {
    cudaGraph_t recorded = nullptr;
    check(cudaStreamEndCapture(queue, &recorded), "cudaStreamEndCapture");
    cudaGraphExec_t runnable = nullptr;
    const cudaError_t status = cudaGraphInstantiateWithFlags(&runnable, recorded, 0);
    static_cast<void>(cudaGraphDestroy(recorded));
    check(status, "cudaGraphInstantiate");
    return {runnable, [](void* own) {
              static_cast<void>(cudaGraphExecDestroy(static_cast<cudaGraphExec_t>(own)));
            }};
  }
  static void replay(stream queue, void* runnable) {
    check(cudaGraphLaunch(static_cast<cudaGraphExec_t>(runnable), queue), "cudaGraphLaunch");
  }

  template <class Kernel>
  static void launch(stream queue, int64_t first_block, unsigned blocks, Kernel kernel) {
    void* arguments[] = {&kernel, &first_block};
    check(cudaLaunchKernel(reinterpret_cast<const void*>(run_kernel<Kernel>), dim3(blocks),
                           dim3(threads_of<Kernel>), arguments, 0, queue),
          "cudaLaunchKernel");
  }
};

}  // namespace detail::gpu

namespace cuda {
/// The options of `cuda::executor`.
using executor_options = detail::gpu::executor_options<detail::gpu::cuda_runtime>;
/// Queues work on a borrowed stream of an NVIDIA GPU. Use one executor from one thread at a time.
using executor = detail::gpu::executor<detail::gpu::cuda_runtime>;
/// Owns a stream of the current device, and converts to its `cudaStream_t`.
using stream = detail::gpu::stream<detail::gpu::cuda_runtime>;
/// Work that is recorded once, to be replayed. It keeps the addresses of the arrays and of the
/// workspace, so those must live as long as it is replayed, as must the stream.
using graph = detail::gpu::graph<detail::gpu::cuda_runtime>;
}  // namespace cuda

}  // namespace strida
