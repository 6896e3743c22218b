#pragma once

// The executor that one node runs on: the runtime's own threads, or its CUDA stream and memory.

#include <algorithm>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

#include "onnx/api.hpp"
#include "runtime/caller.hpp"

#if defined(STRIDA_RUNTIME_ON_GPU)
#include "runtime/device_memory.hpp"
#endif

namespace strida::runtime::onnx {

#if defined(STRIDA_RUNTIME_ON_GPU)

inline constexpr const char* provider_name = "CUDAExecutionProvider";

struct shared_state {};

class lease final : device_memory {
 public:
  lease(shared_state&, const OrtApi& api, const OrtKernelContext* context,
        const OrtValue* on_device)
      : api_(api), context_(context), allocator_(nullptr, api.ReleaseAllocator) {
    void* stream = nullptr;
    OrtAllocator* source = nullptr;
    check(api, api.KernelContext_GetGPUComputeStream(context, &stream));
    check(api, api.GetTensorMemoryInfo(on_device, &place_));
    check(api, api.KernelContext_GetAllocator(context, place_, &source));
    allocator_.reset(source);
    // With no record of faults to share, no other run can hear of this node's.
    executor_.emplace(detail::gpu::executor_options<vendor>{static_cast<vendor::stream>(stream),
                                                            vendor::current_device()},
                      detail::gpu::loan<vendor>{allocator()});
  }

  /// The runtime gives a freed block only to later work on the same stream.
  ~lease() override {
    for (void* block : blocks_) allocator_->Free(allocator_.get(), block);
  }

  executor& get() { return *executor_; }

  /// The runtime tells a node nothing of a run's end, so this is its last chance to fail the run.
  void finish() { settle_faults(*executor_); }

 private:
  void* take(std::size_t bytes) override {
    blocks_.push_back(nullptr);
    check(api_, api_.KernelContext_GetScratchBuffer(context_, place_, bytes, &blocks_.back()));
    return blocks_.back();
  }

  const OrtApi& api_;
  const OrtKernelContext* context_;
  const OrtMemoryInfo* place_ = nullptr;
  std::unique_ptr<OrtAllocator, void (*)(OrtAllocator*)> allocator_;
  std::vector<void*> blocks_;
  std::optional<executor> executor_;
};

#else

inline constexpr const char* provider_name = "CPUExecutionProvider";

/// An executor whose loops go to the thread pool of whichever node holds it.
struct pooled_executor {
  const OrtApi* api = nullptr;
  const OrtKernelContext* context = nullptr;
  // The pool does not tell its size. Work is stolen, so shares without a thread cost little.
  executor ex{{.threads = std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, 32),
               .parallel_for = [this](int count, const std::function<void(int)>& body) {
                 run(count, body);
               }}};

  void run(int count, const std::function<void(int)>& body) const {
    using function = std::function<void(int)>;
    const auto each = [](void* erased, std::size_t i) {
      (*static_cast<function*>(erased))(static_cast<int>(i));
    };
    check(*api,
          api->KernelContext_ParallelFor(context, each, count, 0, const_cast<function*>(&body)));
  }
};

/// Nodes share their workspaces: there is one for each that has run at the same time as others.
struct shared_state {
  std::mutex mutex;
  std::vector<std::unique_ptr<pooled_executor>> idle;
};

class lease {
 public:
  lease(shared_state& state, const OrtApi& api, const OrtKernelContext* context, const OrtValue*)
      : state_(state) {
    const std::lock_guard lock(state.mutex);
    if (state.idle.empty()) {
      held_ = std::make_unique<pooled_executor>();
      state.idle.reserve(state.idle.capacity() + 1);  // so that giving it back cannot fail
    } else {
      held_ = std::move(state.idle.back());
      state.idle.pop_back();
    }
    held_->api = &api;
    held_->context = context;
  }
  lease(const lease&) = delete;
  ~lease() {
    const std::lock_guard lock(state_.mutex);
    state_.idle.push_back(std::move(held_));
  }

  executor& get() { return held_->ex; }
  void finish() {}

 private:
  shared_state& state_;
  std::unique_ptr<pooled_executor> held_;
};

#endif

/// It is freed with the last node.
inline std::shared_ptr<shared_state> state_of_all_nodes() {
  static std::mutex mutex;
  static std::weak_ptr<shared_state> known;
  const std::lock_guard lock(mutex);
  std::shared_ptr<shared_state> state = known.lock();
  if (!state) known = state = std::make_shared<shared_state>();
  return state;
}

}  // namespace strida::runtime::onnx
