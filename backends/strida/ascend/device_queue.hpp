#pragma once

#include <algorithm>
#include <memory>
#include <strida/ascend/cann.hpp>
#include <strida/ascend/chip.hpp>
#include <strida/core/buffer.hpp>
#include <strida/core/status.hpp>
#include <string>
#include <type_traits>
#include <utility>

namespace strida::detail::ascend {

/// A device and a stream, and checked calls to CANN. An executor shares it with the tensors that it
/// made, since aclrtFree does not wait, and so each of them must.
class device_queue : public std::enable_shared_from_this<device_queue> {
 public:
  device_queue(int device, handle stream) : stream_(stream), owns_stream_(stream == nullptr) {
    // Another part of the program may have started CANN. For its sake, nothing here ends it.
    if (const status result = api.aclInit.address(nullptr); result != already_initialised)
      check(api.aclInit.name, result);
    std::uint32_t count = 0;
    call(api.aclrtGetDeviceCount, &count);
    device_ = device == -1 ? std::max(current_device(), 0) : device;
    if (device_ < 0 || device_ >= static_cast<int>(count))
      fail(executor_name, "device", join("one of the ", count, " devices, or -1"), device);
    const on_device guard(*this);
    chip_ = call(api.aclrtGetSocName);
    if (owns_stream_) call(api.aclrtCreateStream, &stream_);
  }

  /// Makes the queue's device current, and afterwards the one that was.
  class on_device {
   public:
    explicit on_device(device_queue& queue) : queue_(queue), previous_(queue.current_device()) {
      if (previous_ != queue.device_) queue.call(queue.api.aclrtSetDevice, queue.device_);
    }
    on_device(const on_device&) = delete;
    ~on_device() {
      if (previous_ >= 0 && previous_ != queue_.device_)
        queue_.call_in_cleanup(queue_.api.aclrtSetDevice, previous_);
    }

   private:
    device_queue& queue_;
    int previous_;
  };

  int device() const { return device_; }
  handle stream() const { return stream_; }
  const std::string& chip() const { return chip_; }
  bool is_among(chips families) const { return (family_of(chip_) & families) != 0; }

  /// Throws on a status other than 0, or a null result.
  template <class Result, class... Parameters>
  Result call(const symbol<Result(Parameters...)>& function,
              std::type_identity_t<Parameters>... arguments) const {
    if (function.address == nullptr)
      fail(executor_name, "CANN", join("the symbol ", function.name), "libraries without it");
    if constexpr (std::is_void_v<Result>) {
      function.address(arguments...);
    } else {
      const Result result = function.address(arguments...);
      check(function.name, result);
      return result;
    }
  }

  /// For destructors. The next `synchronize` throws the failure.
  template <class Signature, class... Arguments>
  void call_in_cleanup(const symbol<Signature>& function, Arguments... arguments) noexcept {
    keep(try_call([&] { call(function, arguments...); }));
  }

  void synchronize() {
    {
      const on_device guard(*this);
      call(api.aclrtSynchronizeStream, stream_);
    }
    if (!kept_.ok()) throw error(std::exchange(kept_, {}).message());
  }

  /// Waits for the stream, and lets go of it. Tensors may outlive their executor.
  void close() noexcept {
    with_device_in_cleanup([&] {
      call_in_cleanup(api.aclrtSynchronizeStream, stream_);
      if (owns_stream_) call_in_cleanup(api.aclrtDestroyStream, stream_);
    });
    stream_ = nullptr;
  }

  buffer allocate(size_t bytes) {
    if (bytes == 0) return {};
    const on_device guard(*this);
    auto owner = std::make_unique<std::shared_ptr<device_queue>>(shared_from_this());
    void* data = nullptr;
    call(api.aclrtMalloc, &data, bytes, malloc_policy::huge_first);
    return {data, free_when_idle, owner.release()};
  }

  /// Waits for the stream first: aclrtMemcpy does not.
  void copy(void* to, const void* from, size_t bytes, copy_kind kind) const {
    if (bytes == 0) return;
    call(api.aclrtSynchronizeStream, stream_);
    call(api.aclrtMemcpy, to, bytes, from, bytes, kind);
  }

  const cann api;

 private:
  /// -1 if this thread has none, which CANN reports as a failure.
  int current_device() const {
    int32_t device = -1;
    return api.aclrtGetDevice.address(&device) == 0 ? device : -1;
  }

  [[noreturn]] void fail_call(const std::string& function, const std::string& outcome) const {
    const text message = api.aclGetRecentErrMsg.address();
    fail(executor_name, function, "success",
         join(outcome, " (", message != nullptr ? message : "CANN gave no message", ")"));
  }

  void check(const std::string& function, status result) const {
    if (result != 0) fail_call(function, join("status ", result));
  }

  void check(const std::string& function, const void* result) const {
    if (result == nullptr) fail_call(function, "null");
  }

  void keep(const strida::status& outcome) noexcept {
    if (kept_.ok()) kept_ = outcome;
  }

  /// If the device cannot be made current, the cleanup is still tried.
  template <class Cleanup>
  void with_device_in_cleanup(const Cleanup& cleanup) noexcept {
    const strida::status outcome = try_call([&] {
      const on_device guard(*this);
      cleanup();
    });
    keep(outcome);
    if (!outcome.ok()) cleanup();
  }

  static void free_when_idle(void* data, void* owner) {
    const std::unique_ptr<std::shared_ptr<device_queue>> held(
        static_cast<std::shared_ptr<device_queue>*>(owner));
    device_queue& queue = **held;
    queue.with_device_in_cleanup([&] {
      if (queue.stream_ != nullptr)
        queue.call_in_cleanup(queue.api.aclrtSynchronizeStream, queue.stream_);
      queue.call_in_cleanup(queue.api.aclrtFree, data);
    });
  }

  int device_ = 0;
  handle stream_;
  bool owns_stream_;
  std::string chip_;
  strida::status kept_;
};

}  // namespace strida::detail::ascend
