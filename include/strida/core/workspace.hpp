#pragma once

#include <cstddef>
#include <exception>
#include <strida/core/buffer.hpp>
#include <strida/core/dims.hpp>
#include <vector>

namespace strida::detail {

/// A stack of scratch memory. A call that outgrows it takes extra blocks, which are merged into one
/// when the call ends, so the same call allocates nothing the next time. One that fails keeps none
/// of them.
class workspace {
 public:
  using allocator = buffer (*)(std::size_t bytes);

  workspace(allocator allocate, std::size_t alignment)
      : allocate_(allocate), alignment_(alignment) {}

  /// Uninitialised room for `count` elements, until the enclosing `scope` or the call ends.
  template <class T>
  T* take(int64_t count) {
    return static_cast<T*>(take_bytes(static_cast<std::size_t>(count) * sizeof(T)));
  }

  /// Gives back, at its end, all that was taken during its life. That includes extra blocks, or a
  /// cold call would hold one for each turn of a loop.
  class scope {
   public:
    explicit scope(workspace& owner)
        : owner_(owner), used_(owner.used_), extras_(owner.extra_.size()) {}
    scope(const scope&) = delete;
    scope& operator=(const scope&) = delete;
    [[gnu::noinline]] ~scope() {
      owner_.used_ = used_;
      while (owner_.extra_.size() > extras_) owner_.extra_.pop_back();
    }

   private:
    workspace& owner_;
    std::size_t used_;
    std::size_t extras_;
  };

  /// Spans one public call.
  class call {
   public:
    explicit call(workspace& owner) : owner_(owner) {}
    call(const call&) = delete;
    call& operator=(const call&) = delete;
    ~call() { owner_.finish(std::uncaught_exceptions() > exceptions_); }

   private:
    workspace& owner_;
    int exceptions_ = std::uncaught_exceptions();
  };

  std::size_t capacity() const { return block_.data() != nullptr ? capacity_ : 0; }

  void release() {
    block_ = {};
    capacity_ = 0;
  }

 private:
  [[gnu::noinline]] void* take_bytes(std::size_t bytes) {
    const std::size_t begin = used_;
    const std::size_t end = begin + (bytes / alignment_ + 1) * alignment_;
    void* memory = nullptr;
    if (end <= capacity()) {
      memory = static_cast<std::byte*>(block_.data()) + begin;
    } else {
      memory = extra_.emplace_back(allocate_(end - begin)).data();
      peak_ = end > peak_ ? end : peak_;
    }
    used_ = end;
    return memory;
  }

  [[gnu::noinline]] void finish(bool failed) noexcept {
    used_ = 0;
    extra_.clear();
    if (failed) peak_ = 0;
    if (peak_ == 0) return;
    release();
    try {
      block_ = allocate_(peak_);
      capacity_ = peak_;
    } catch (...) {  // The call itself has succeeded; the next one grows the workspace again.
    }
    peak_ = 0;
  }

  allocator allocate_;
  std::size_t alignment_;
  buffer block_;
  std::vector<buffer> extra_;
  std::size_t capacity_ = 0;
  std::size_t used_ = 0;
  std::size_t peak_ = 0;
};

}  // namespace strida::detail
