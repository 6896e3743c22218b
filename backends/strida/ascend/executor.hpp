#pragma once

// The Ascend executor and the pointwise expressions. Each operator has a header beside this one.

#include <memory>
#include <numeric>
#include <strida/ascend/passes.hpp>
#include <utility>
#include <vector>

namespace strida::ascend {

/// The options of `ascend::executor`.
struct executor_options {
  void* stream = nullptr;  ///< an aclrtStream to borrow; null makes one of the executor's own
  int device = -1;         ///< -1: the current device, or device 0 if there is none
  /// Runs what CANN cannot on the CPU, with a copy each way. Otherwise that is an error.
  bool host_fallback = false;
  /// ps_roi_pool and the box coder set two of CANN's process-wide compile options, unless this is
  /// off.
  bool set_compile_options = true;
};

/// Queues CANN's operators on a stream. Use one executor, and free its tensors, from one thread at
/// a time.
class executor {
 public:
  using space = ascend::space;  ///< the memory that it works on

  /// Loads CANN, or throws. By default it makes a stream of its own on the current device.
  executor() : executor(executor_options{}) {}
  explicit executor(void* stream) : executor(executor_options{stream}) {}
  explicit executor(const executor_options& options)
      : host_(options.host_fallback ? std::make_unique<cpu::executor>() : nullptr),
        sets_compile_options_(options.set_compile_options),
        queue_(std::make_shared<detail::ascend::device_queue>(options.device, options.stream)) {}

  executor(executor&&) noexcept = default;
  executor& operator=(executor&&) = delete;
  ~executor() {
    if (queue_) queue_->close();
  }

  /// The number of its device.
  int device() const { return queue_->device(); }
  /// The `aclrtStream` that its calls go to.
  void* stream() const { return queue_->stream(); }

  /// Waits for the stream. It also throws the first failure that a destructor has met.
  void synchronize() { queue_->synchronize(); }

  /// The scratch memory kept for later calls, in bytes.
  std::size_t workspace_capacity() const {
    return std::accumulate(sizes_.begin(), sizes_.end(), std::size_t{0});
  }

  /// Waits for the stream, and frees that memory.
  void release_workspace() {
    blocks_.clear();
    sizes_.clear();
  }

 private:
  friend struct detail::executor_access;

  detail::buffer allocate(std::size_t bytes) { return queue_->allocate(bytes); }

  detail::ascend::context make_context(bool checking) {
    return {*queue_,
            {*queue_, blocks_, sizes_, checking},
            host_.get(),
            sets_compile_options_,
            checking};
  }

  /// Checks first, so that what CANN cannot do is found before anything is queued.
  template <class Work>
  auto run(Work&& work) {
    const detail::ascend::device_queue::on_device guard(*queue_);
    detail::ascend::context dry = make_context(true);
    work(dry);
    detail::ascend::context real = make_context(false);
    return work(real);
  }

  std::unique_ptr<cpu::executor> host_;
  bool sets_compile_options_;
  std::shared_ptr<detail::ascend::device_queue> queue_;
  std::vector<detail::buffer> blocks_;
  std::vector<std::size_t> sizes_;
};

}  // namespace strida::ascend
