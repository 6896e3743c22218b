#pragma once

#include <cstddef>
#include <new>
#include <utility>

namespace strida::detail {

/// Owns one allocation in any space, and knows how to free it.
class buffer {
 public:
  /// `owner` is whatever the deleter needs besides the address.
  using deleter = void (*)(void* data, void* owner);

  buffer() = default;
  buffer(void* data, deleter free, void* owner = nullptr)
      : data_(data), free_(free), owner_(owner) {}
  buffer(buffer&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), free_(other.free_), owner_(other.owner_) {}
  buffer& operator=(buffer&& other) noexcept {
    buffer taken(std::move(other));
    std::swap(data_, taken.data_);
    std::swap(free_, taken.free_);
    std::swap(owner_, taken.owner_);
    return *this;
  }
  ~buffer() {
    if (data_ != nullptr) free_(data_, owner_);
  }

  void* data() const { return data_; }

 private:
  void* data_ = nullptr;
  deleter free_ = nullptr;
  void* owner_ = nullptr;
};

inline constexpr std::size_t cache_line = 64;

inline buffer allocate_host(std::size_t bytes) {
  if (bytes == 0) return {};
  return {::operator new(bytes, std::align_val_t{cache_line}),
          [](void* data, void*) { ::operator delete(data, std::align_val_t{cache_line}); }};
}

}  // namespace strida::detail
