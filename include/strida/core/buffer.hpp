#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

#if defined(__linux__)
#include <sys/mman.h>
#endif

namespace strida::detail {

/// Owns one allocation in any space, and knows how to free it.
class buffer {
 public:
  buffer() = default;
  buffer(void* data, void (*free)(void*)) : data_(data), free_(free) {}
  /// `owner` is whatever `release` needs besides the address.
  buffer(void* data, void (*release)(void* data, void* owner), void* owner)
      : data_(data), release_(release), owner_(owner) {}
  buffer(buffer&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)),
        free_(other.free_),
        release_(other.release_),
        owner_(other.owner_) {}
  buffer& operator=(buffer&& other) noexcept {
    buffer taken(std::move(other));
    std::swap(data_, taken.data_);
    std::swap(free_, taken.free_);
    std::swap(release_, taken.release_);
    std::swap(owner_, taken.owner_);
    return *this;
  }
  ~buffer() {
    if (data_ != nullptr) free_ != nullptr ? free_(data_) : release_(data_, owner_);
  }

  void* data() const { return data_; }

  /// Another owner of the same memory, which is freed with the last of them.
  buffer share();

 private:
  struct shared;
  static void leave(void*, void* owner);

  void* data_ = nullptr;
  void (*free_)(void*) = nullptr;
  void (*release_)(void*, void*) = nullptr;
  void* owner_ = nullptr;
};

struct buffer::shared {
  buffer memory;
  std::size_t owners = 1;  // counted with the builtins, as <atomic> is slow to parse
};

inline void buffer::leave(void*, void* owner) {
  auto* const block = static_cast<shared*>(owner);
  if (__atomic_sub_fetch(&block->owners, 1, __ATOMIC_ACQ_REL) == 0) delete block;
}

inline buffer buffer::share() {
  if (data_ == nullptr) return {};
  if (release_ != leave) {
    auto* const block = new shared{std::move(*this)};
    *this = buffer(block->memory.data_, leave, block);
  }
  __atomic_add_fetch(&static_cast<shared*>(owner_)->owners, 1, __ATOMIC_RELAXED);
  return {data_, leave, owner_};
}

inline constexpr std::size_t cache_line = 64;

/// A large array asks for huge pages, as NumPy's do: in small ones, its first use may take longer
/// than its arithmetic.
inline buffer allocate_host(std::size_t bytes) {
  if (bytes == 0) return {};
  void* const data = ::operator new(bytes, std::align_val_t{cache_line});
#if defined(__linux__)
  constexpr std::size_t huge_page = 2 << 20;
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(data) % huge_page;
  if (bytes >= 2 * huge_page)
    madvise(static_cast<char*>(data) + lead, (bytes - lead) / huge_page * huge_page, MADV_HUGEPAGE);
#endif
  return {data, [](void* memory) { ::operator delete(memory, std::align_val_t{cache_line}); }};
}

}  // namespace strida::detail
