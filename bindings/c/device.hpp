#pragma once

// The executor that calls from C run on, and the memory that it reaches.

#include <cstddef>
#include <new>
#include <utility>
#include <vector>

#include "c/handles.hpp"
#include "runtime/backend.hpp"

#if defined(STRIDA_RUNTIME_ON_GPU)
#include "runtime/device_memory.hpp"
#endif

namespace strida::runtime::c {

/// A call's blocks serve the next, in the order that it took them, so a warm one allocates nothing.
class kept_blocks {
 public:
  struct block {
    detail::buffer memory;
    std::size_t bytes = 0;
    bool captured = false;  ///< whether a GPU's graph points into it
  };

  void start_call() { taken_ = 0; }

  template <class Allocate>
  block& take(std::size_t bytes, const Allocate& allocate) {
    if (taken_ == blocks_.size()) blocks_.emplace_back();
    block& own = blocks_[taken_++];
    if (own.bytes < bytes) {
      detail::buffer larger = allocate(bytes);
      if (own.captured) retired_.push_back(std::move(own.memory));
      own = {std::move(larger), bytes};
    }
    return own;
  }

 private:
  std::vector<block> blocks_;
  std::vector<detail::buffer> retired_;
  std::size_t taken_ = 0;
};

#if defined(STRIDA_RUNTIME_ON_GPU)

class device final : device_memory {
 public:
  explicit device(const c_executor_options& options)
      : owner_({static_cast<vendor::stream>(options.stream), options.device}),
        faults_(cleared_record(owner_)),
        lent_({owner_.stream(), owner_.device()},
              {allocator(), reinterpret_cast<fault*>(faults_.data())}) {}
  device(const device&) = delete;

  executor& get() { return lent_; }
  void start_call() { blocks_.start_call(); }

  /// Memory that lasts until the next call.
  void* take(std::size_t bytes) override {
    kept_blocks::block& own = blocks_.take(bytes, [&](std::size_t more) { return allocate(more); });
    own.captured = own.captured || vendor::capturing(owner_.stream());
    return own.memory.data();
  }

  DLDevice place() const { return {kDLCUDA, owner_.device()}; }
  static constexpr const char* reach = "memory of the executor's GPU, or managed or pinned memory";
  bool reaches(int type, int number) const {
    return type == kDLCUDA ? number == owner_.device()
                           : type == kDLCUDAManaged || type == kDLCUDAHost;
  }

  /// It may outlive the executor.
  detail::buffer allocate(std::size_t bytes) {
    if (vendor::capturing(owner_.stream())) {
      detail::fail(
          vendor::name, "stream",
          "no graph capture in a call that allocates (run it once before, and give it STRIDA_OUT)",
          "a capturing stream");
    }
    return detail::executor_access::allocate(owner_, bytes);
  }

 private:
  using fault = detail::gpu::fault;

  static tensor<std::int64_t, 1, space> cleared_record(executor& owner) {
    auto words = empty<std::int64_t>(owner, {sizeof(fault) / sizeof(std::int64_t)});
    assign(owner, words, 0);
    return words;
  }

  executor owner_;
  tensor<std::int64_t, 1, space> faults_;
  executor lent_;
  kept_blocks blocks_;
};

#else

class device {
 public:
  explicit device(const c_executor_options& options) : ex_({.threads = options.threads}) {
    ex_.borrow_from([this](std::size_t bytes) { return take(bytes); });
  }
  device(const device&) = delete;

  executor& get() { return ex_; }
  void start_call() { blocks_.start_call(); }

  /// Memory that lasts until the next call.
  void* take(std::size_t bytes) { return blocks_.take(bytes, detail::allocate_host).memory.data(); }

  static DLDevice place() { return {kDLCPU, 0}; }
  static constexpr const char* reach = "a device type whose memory the CPU can address";
  static bool reaches(int type, int /*number*/) {
    return type == kDLCPU || type == kDLCUDAHost || type == kDLROCMHost || type == kDLCUDAManaged;
  }

  static detail::buffer allocate(std::size_t bytes) {
    constexpr std::align_val_t alignment{256};  // as DLPack asks
    return {::operator new(bytes, alignment),
            [](void* memory) { ::operator delete(memory, alignment); }};
  }

 private:
  executor ex_;
  kept_blocks blocks_;
};

#endif

}  // namespace strida::runtime::c
